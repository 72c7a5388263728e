// A TCP relay on loopback, which stands for the network between two programs.
import { once } from "node:events";
import { connect, createServer } from "node:net";

export class Relay {
  /** All that clients have sent, while `recording`. */
  sent = "";
  recording = false;
  /** If set and true of what a client sends, that arrives but its answer is lost. */
  losesAnswerTo;
  #sockets = new Set();
  #cut = false;

  /** Without a `port`, clients wait until `leadTo` names it. */
  static async to(port) {
    const relay = new Relay();
    const target = new Promise((resolve) => (relay.leadTo = resolve));
    if (port) relay.leadTo(port);
    relay.server = createServer({ noDelay: true }, async (client) => {
      client.on("error", () => {});
      const known = await target;
      if (!client.destroyed) relay.#join(client, known);
    });
    await once(relay.server.listen(0, "127.0.0.1"), "listening");
    relay.url = `http://127.0.0.1:${relay.server.address().port}`;
    return relay;
  }

  #join(client, port) {
    const server = connect({ port, host: "127.0.0.1", noDelay: true });
    let doomed = false;
    client.on("data", (bytes) => {
      if (this.recording) this.sent += bytes.toString("latin1");
      doomed ||= this.losesAnswerTo?.(bytes.toString("latin1"));
      server.write(bytes);
    });
    server.on("data", (bytes) => (doomed ? server.destroy() : client.write(bytes)));
    for (const [socket, other] of [
      [client, server],
      [server, client],
    ]) {
      this.#sockets.add(socket);
      socket.on("error", () => {});
      socket.on("close", () => {
        this.#sockets.delete(socket);
        if (this.#cut) other.owedEnd = true;
        else other.end();
      });
      if (this.#cut) socket.pause();
    }
  }

  /** Nothing passes and nothing fails, as when a cable is pulled. */
  cut() {
    this.#cut = true;
    for (const socket of this.#sockets) socket.pause();
  }

  /** What was sent meanwhile arrives now, however late. */
  heal() {
    this.#cut = false;
    for (const socket of this.#sockets) if (socket.resume().owedEnd) socket.end();
  }

  /** Heals it, and breaks every connection. */
  reset() {
    this.#cut = false;
    for (const socket of this.#sockets) socket.destroy();
  }

  close() {
    this.reset();
    this.server.close();
  }
}
