// The reference server-everything, on a free loopback port: by itself it listens on every address.
// Takes its transport, "sse" or "streamableHttp", and prints its origin.
import { Server } from "node:net";
import "../../examples/demo/global-crypto.mjs";

const print = console.log;
console.log = console.error = () => {};
const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => print(`http://127.0.0.1:${this.address().port}`));
};
await import("@modelcontextprotocol/server-everything/dist/index.js");
