// A small MCP client of revision 2025-11-25, which starts its server and speaks to it on stdio.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export class StdioClient {
  /** By method: each takes the params of a server's request, and gives the result. */
  answers = {};
  /** The server's requests and notifications so far. */
  heard = [];
  #pending = new Map();
  #lastId = 0;
  #child;
  #ended;

  constructor(command, args, options) {
    this.#child = spawn(command, args, { ...options, stdio: ["pipe", "pipe", "inherit"] });
    this.#child.stdin.on("error", () => {}); // Its exit says more.
    createInterface({ input: this.#child.stdout }).on("line", (line) => this.#take(line));
    this.#ended = once(this.#child, "close").then(([status]) => {
      for (const { reject } of this.#pending.values())
        reject(new Error(`${command} exited with status ${status}`));
    });
  }

  send(message) {
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** Gives the result, or throws an error with the members of the JSON-RPC one. */
  request(method, params = {}) {
    const id = ++this.#lastId;
    this.send({ id, method, params });
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
  }

  cancelLast() {
    this.#pending.delete(this.#lastId);
    this.send({ method: "notifications/cancelled", params: { requestId: this.#lastId } });
  }

  async initialize(capabilities = {}) {
    const clientInfo = { name: "stdio-client", version: "1" };
    await this.request("initialize", { protocolVersion: "2025-11-25", capabilities, clientInfo });
    this.send({ method: "notifications/initialized" });
  }

  /** Throws if the tool failed. */
  async call(name, args = {}, more = {}) {
    const result = await this.request("tools/call", { name, arguments: args, ...more });
    if (result.isError) throw new Error(JSON.stringify(result.content));
    return result;
  }

  /** Drops what is pending, and waits for the server to exit. */
  close() {
    this.#child.kill("SIGTERM");
    return this.#ended;
  }

  async #take(line) {
    const { id, method, params, result, error } = JSON.parse(line);
    if (method !== undefined) {
      this.heard.push({ method, params });
      if (id !== undefined) this.send({ id, result: await this.answers[method](params) });
      return;
    }
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    if (error) pending?.reject(Object.assign(new Error(error.message), error));
    else pending?.resolve(result);
  }
}
