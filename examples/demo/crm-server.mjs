#!/usr/bin/env node
// A small MCP server over Streamable HTTP that answers only to a room's current bearer token.
//
//   node crm-server.mjs TOKENS      prints "listening on http://127.0.0.1:PORT"
//
// TOKENS is a folder with one file for each room, named after it, that holds its token.
import { createHash } from "node:crypto";
import { readFileSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import "./global-crypto.mjs";

const tokens = process.argv[2];

/** @param {string} token */
const digest = (token) => createHash("sha256").update(token).digest("hex");

const http = createServer(async (request, response) => {
  const shown = digest(request.headers.authorization?.replace(/^Bearer /, "") ?? "");
  const room = readdirSync(tokens).find(
    (name) => digest(readFileSync(join(tokens, name), "utf8")) === shown,
  );
  if (!room) return void response.writeHead(401).end();
  if (request.method !== "POST") return void response.writeHead(405).end();

  const server = new McpServer({ name: "crm", version: "1.0.0" });
  server.registerTool("whoami", { description: "Says whose token this is." }, () => ({
    content: [{ type: "text", text: `room ${room}, token fingerprint ${shown.slice(0, 8)}` }],
  }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.on("close", () => server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
});
http.listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (http.address());
  console.log(`listening on http://127.0.0.1:${port}`);
});
