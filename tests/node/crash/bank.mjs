// An MCP server that counts the effects of its calls, and outlives the nodes that make them.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";

const tools = ["pay", "sign"].map((name) => ({ name, inputSchema: { type: "object" } }));

export class Bank {
  /** By each call's `id` argument. */
  effects = new Map();

  /** A call takes `delay()` milliseconds after its effect, so that kills meet calls. */
  static async start(delay) {
    const bank = new Bank();
    const answer = async (request, response) => {
      if (request.method !== "POST") return response.writeHead(405).end();
      const { id, method, params } = await json(request);
      if (id === undefined) return response.writeHead(202).end();
      let result = { tools };
      if (method === "initialize")
        result = { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "bank", version: "1" } };
      if (method === "tools/call") {
        bank.effects.set(params.arguments.id, (bank.effects.get(params.arguments.id) ?? 0) + 1);
        await pause(delay());
        result = { content: [{ type: "text", text: params.arguments.id }] };
      }
      response.writeHead(200, { "content-type": "application/json" });
      response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    };
    bank.server = createServer((request, response) => answer(request, response).catch(() => response.destroy()));
    await once(bank.server.listen(0, "127.0.0.1").unref(), "listening");
    bank.entry = { type: "http", url: `http://127.0.0.1:${bank.server.address().port}/mcp`, era: "legacy", alwaysLoad: true };
    return bank;
  }
}
