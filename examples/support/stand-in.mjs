// The plumbing of a stand-in service: HTTP on loopback, and MCP tools over it.
/** @import { IncomingMessage, ServerResponse } from "node:http" */
import { once } from "node:events";
import { createServer } from "node:http";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import "../demo/global-crypto.mjs";

/** Gives its origin. It does not keep the example running. @param {(request: IncomingMessage, response: ServerResponse) => unknown} handle */
export async function listen(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return `http://127.0.0.1:${port}`;
}

/**
 * Answers one MCP request. A tool gives its result's text, or throws its error's.
 * @param {IncomingMessage} request @param {ServerResponse} response
 * @param {Record<string, (args: Record<string, unknown>) => string>} tools
 */
export async function serveTools(request, response, tools) {
  if (request.method !== "POST") return void response.writeHead(405).end();
  const server = new Server({ name: "stand-in", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
    try {
      return { content: [{ type: "text", text: tools[params.name](params.arguments ?? {}) }] };
    } catch (error) {
      return { content: [{ type: "text", text: String(error) }], isError: true };
    }
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.on("close", () => server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}
