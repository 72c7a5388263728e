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

export async function rawClient(node, room, capabilities = {}) {
  const body = { ...initialize, params: { ...initialize.params, capabilities } };
  const greeting = { body, token: room.token };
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

export const metaKey = (name) => `io.modelcontextprotocol/${name}`;

/** A client of revision 2026-07-28, which gives whole HTTP answers. */
export function modernClient(node, room, capabilities = {}) {
  const revision = "2026-07-28";
  const usualMeta = {
    [metaKey("protocolVersion")]: revision,
    [metaKey("clientCapabilities")]: capabilities,
  };
  function ask(method, params = {}, { headers, ...options } = {}) {
    const all = Object.entries({
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": revision,
      "mcp-method": method,
      "mcp-name": params.name ?? params.uri,
      ...headers,
    });
    const _meta = { ...usualMeta, ...params._meta };
    return node.ask("POST", `${room.path}/mcp`, {
      body: { jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } },
      token: room.token,
      headers: Object.fromEntries(all.filter(([, value]) => value !== undefined)),
      ...options,
    });
  }
  const call = (name, args, more, options) =>
    ask("tools/call", { name, arguments: args, ...more }, options);
  return { ask, call };
}
