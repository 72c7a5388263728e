// Every room's resolver and servers, and what they see of its generations. `s` is server.sh, and
// `h` is an HTTP server whose tools are `ok`, `hold` and `flood`.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { inCheckout } from "../commands/scene.mjs";

const tools = ["ok", "hold", "flood"].map((name) => ({ name, inputSchema: { type: "object" } }));

export class Witness {
  /** For each room, the generations that were resolved, in order. */
  generations = new Map();
  /** The `tag` argument of each call. */
  tags = new Set();
  /** Calls of `hold`, each with `answer()` and, once it is, `cancelled`. */
  held = [];
  /** Rooms whose stdio server outlives the end of its input and SIGTERM. */
  stubborn = new Set();
  #faults = [];

  static async start(scene) {
    const witness = Object.assign(new Witness(), { folder: scene.path("witness") });
    fs.mkdirSync(witness.folder);
    witness.server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
      const body = await text(request).catch(() => null);
      if (body !== null) witness.#serve(request, body && JSON.parse(body), response);
    });
    await once(witness.server.listen(0, "127.0.0.1"), "listening");
    witness.url = `http://127.0.0.1:${witness.server.address().port}`;
    return witness;
  }

  faults() {
    const noted = fs.readFileSync(`${this.folder}/faults`, { encoding: "utf8", flag: "a+" });
    return [...this.#faults, ...noted.split("\n").slice(0, -1)];
  }

  /** Whether a stdio server of that room is alive. */
  lives(room) {
    return spawnSync("flock", ["-n", `${this.folder}/${room}.lock`, "true"]).status !== 0;
  }

  close() {
    this.server.closeAllConnections();
    this.server.close();
  }

  #serve(request, message, response) {
    if (request.url === "/resolve") return response.end(JSON.stringify(this.#resolve(message)));
    const [, room, generation] = request.url.split("/");
    const latest = this.generations.get(room).at(-1);
    if (Number(generation) !== latest)
      this.#faults.push(`${room}: ${message.method ?? request.method} of ${generation} in ${latest}`);
    if (request.method !== "POST") return response.writeHead(405).end();
    if (message.id === undefined) {
      for (const call of this.held)
        if (call.url === request.url && call.id === message.params?.requestId) call.cancelled = true;
      return response.writeHead(202).end();
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (more) => response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", ...more })}\n\n`);
    const reply = (more) => {
      send({ id: message.id, ...more });
      response.end();
    };
    if (message.method === "initialize")
      reply({ result: { protocolVersion: "2025-06-18", capabilities: { tools: {} } } });
    else if (message.method === "tools/list") reply({ result: { tools } });
    else if (message.method !== "tools/call") reply({ error: { code: -32601, message: "No" } });
    else {
      const answer = () => reply({ result: { content: [{ type: "text", text: generation }] } });
      this.#call(message.params, { id: message.id, url: request.url, send, answer, response });
    }
  }

  #resolve({ room, generation }) {
    const earlier = this.generations.get(room) ?? [];
    if (generation <= earlier.at(-1))
      this.#faults.push(`${room}: generation ${generation} came after ${earlier.at(-1)}`);
    this.generations.set(room, [...earlier, generation]);
    const args = [this.folder, room, `${generation}`, this.stubborn.has(room) ? "stubborn" : ""];
    const s = { command: inCheckout("tests/node/cluster/server.sh"), args };
    return { mcpServers: { s, h: { url: `${this.url}/${room}/${generation}` } } };
  }

  async #call({ name, arguments: { tag, steps = 1, bytes = 0 } = {}, _meta }, call) {
    if (tag && this.tags.has(tag)) this.#faults.push(`the call ${tag} ran twice`);
    this.tags.add(tag);
    const progressToken = _meta?.progressToken;
    for (let progress = 1; progressToken !== undefined && progress <= steps; progress++) {
      const params = { progressToken, progress, message: "x".repeat(bytes) };
      if (!call.send({ method: "notifications/progress", params }))
        await once(call.response, "drain");
    }
    if (name === "hold") this.held.push(call);
    else call.answer();
  }
}
