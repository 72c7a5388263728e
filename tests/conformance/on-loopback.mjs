// Preloaded into the suite, whose mock servers would otherwise listen on every address.
import { Server } from "node:http";

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  const ready = rest.filter((argument) => typeof argument === "function");
  return listen.call(this, port, "127.0.0.1", ...ready);
};
