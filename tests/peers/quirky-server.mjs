// An MCP server with the habits of servers in the field, which flags choose. Each of its tools
// answers with its own name.
import { appendFileSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import * as zlib from "node:zlib";

const { values: flags } = parseArgs({
  options: {
    http: { type: "string" }, // "json" or "events": how it answers on loopback. Prints its URL.
    journal: { type: "string" }, // Appends a line for each HTTP request to this file.
    lists: { type: "string" }, // A file that gives, for a list's name, the texts of its items.
    "quoted-ids": { type: "boolean" },
    revision: { type: "string" }, // Refuses `initialize` for any other.
    refusal: { type: "string", default: "data" }, // A key of `refusals`.
    coding: { type: "string" }, // A key of `compressors`.
    moved: { type: "string" }, // The status with which /mcp redirects to /mcp/.
  },
});

const lists = flags.lists
  ? JSON.parse(readFileSync(flags.lists, "utf8"))
  : { tools: ['{"name":"hello","inputSchema":{"type":"object"}}'] };

const listNames = {
  "tools/list": "tools",
  "prompts/list": "prompts",
  "resources/list": "resources",
  "resources/templates/list": "resourceTemplates",
};

const supported = [flags.revision, "2024-10-07"];
const refusals = {
  data: (id) => ({ id, error: { code: -32602, message: "No", data: { supported } } }),
  modern: (id) => ({ id, error: { code: -32022, message: "No", data: { supported } } }),
  message: (id) => ({ id, error: { code: -32602, message: `Supported: ${supported}` } }),
  "no-id": () => ({ id: null, error: { code: -32000, message: `Supported: ${supported}` } }),
};

const compressors = {
  gzip: ["gzip", zlib.createGzip],
  deflate: ["deflate", zlib.createDeflate],
  "raw-deflate": ["deflate", zlib.createDeflateRaw],
  br: ["br", zlib.createBrotliCompress],
};

/** The HTTP status and the response's text, if the message has one. */
function answer({ id: given, method, params }) {
  if (given === undefined) return [202];
  const id = flags["quoted-ids"] ? `${given}` : given;
  const result = (text) => [200, `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${text}}`];
  const list = listNames[method];
  if (list) return result(`{"${list}":[${lists[list] ?? ""}]}`);
  if (method === "tools/call") {
    const text = params.name.padEnd(params.arguments.bytes ?? 0, "x");
    return result(JSON.stringify({ content: [{ type: "text", text }] }));
  }
  if (method !== "initialize")
    return [200, JSON.stringify({ id, error: { code: -32601, message: "Method not found" } })];
  const { protocolVersion } = params;
  if (flags.revision && protocolVersion !== flags.revision)
    return [400, JSON.stringify(refusals[flags.refusal](id))];
  const capabilities = { tools: {}, prompts: {}, resources: {} };
  return result(JSON.stringify({ protocolVersion, capabilities }));
}

async function serve(request, response) {
  let body = "";
  for await (const piece of request.setEncoding("utf8")) body += piece;
  if (flags.journal) appendFileSync(flags.journal, `${request.method} ${request.url}\n`);
  if (flags.moved && request.url === "/mcp")
    return response.writeHead(+flags.moved, { location: "/mcp/" }).end();
  if (request.method !== "POST") return response.writeHead(405).end();

  const [status, text] = answer(JSON.parse(body));
  if (!text) return response.writeHead(status).end();
  const [coding, compress] = compressors[flags.coding] ?? [];
  const out = compress?.({ flush: coding === "br" ? undefined : zlib.constants.Z_SYNC_FLUSH });
  if (coding) out.pipe(response.setHeader("content-encoding", coding));
  const streams = flags.http === "events" && status === 200;
  response.writeHead(status, { "content-type": streams ? "text/event-stream" : "application/json" });
  // A stream stays open, so that only a client that decodes it as it comes gets the answer.
  if (streams) (out ?? response).write(`data: ${text}\n\n`);
  else (out ?? response).end(text);
}

if (flags.http) {
  const server = createServer(serve).listen(0, "127.0.0.1", () =>
    console.log(`http://127.0.0.1:${server.address().port}/mcp`),
  );
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    const [, text] = answer(JSON.parse(line));
    if (text) console.log(text);
  }
}
