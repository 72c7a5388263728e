// Preloaded with `node --import`, this makes any server listen on a free loopback port, print
// {"port": N} on descriptor 3, and exit when its stdin closes.
import { writeSync } from "node:fs";
import { Server } from "node:net";
import "../../examples/demo/global-crypto.mjs";

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, process.env.LOOPBACK ?? "127.0.0.1", () =>
    writeSync(3, `${JSON.stringify({ port: this.address().port })}\n`),
  );
};
process.stdin.on("end", () => process.exit()).resume();
