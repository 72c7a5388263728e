// Two kinds of MCP client: the official one, and one that sends exactly what it is told.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const clientInfo = { name: "test", version: "1" };

export async function sdkClient(node, { path, token }) {
  const client = new Client(clientInfo);
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${node.url}${path}/mcp`), { requestInit }),
  );
  return client;
}

export const initialize = {
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo },
};

export const ping = { jsonrpc: "2.0", id: 1, method: "ping" };

export async function rawClient(node, room) {
  const greeting = { body: initialize, token: room.token };
  const opened = await node.ask("POST", `${room.path}/mcp`, greeting);
  const id = opened.headers["mcp-session-id"];
  const ask = (method, body, { path = room.path, token = room.token, headers, signal } = {}) =>
    node.ask(method, `${path}/mcp`, {
      body,
      token,
      signal,
      headers: { "mcp-session-id": id, accept: "application/json, text/event-stream", ...headers },
    });
  const call = (requestId, name, args, options) => {
    const params = { name, arguments: args };
    return ask("POST", { jsonrpc: "2.0", id: requestId, method: "tools/call", params }, options);
  };
  return { id, ask, call };
}
