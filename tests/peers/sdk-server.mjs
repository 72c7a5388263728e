// A server made with the official SDK of the 2026-07-28 era, which needs Node 20 or Bun.
import { appendFileSync } from "node:fs";
import { parseArgs } from "node:util";
import {
  McpServer,
  acceptedContent,
  createMcpHandler,
  fromJsonSchema,
  inputRequired,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const { values: flags } = parseArgs({
  options: {
    http: { type: "boolean" }, // Under Bun, on loopback. Prints its URL.
    journal: { type: "string" }, // Appends "KIND DETAIL" lines to this file.
    "modern-only": { type: "boolean" },
    late: { type: "boolean" }, // Reads nothing until it has been sent two lines.
  },
});

const note = (kind, detail = "") => appendFileSync(flags.journal, `${kind} ${detail}\n`);
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const takes = (properties) => ({ inputSchema: fromJsonSchema({ type: "object", properties }) });
const added = [];
let handler;

function make({ era }) {
  const capabilities = { resources: { subscribe: true }, logging: {} };
  const server = new McpServer({ name: "sdk-server", version: "1" }, { capabilities });
  const tool = (name, run, properties = {}) => server.registerTool(name, takes(properties), run);

  tool("era", () => text(era));
  tool("trace", (_, { mcpReq }) => text(mcpReq._meta.traceparent));
  tool("route", ({ region }) => text(region), {
    region: { type: "string", "x-mcp-header": "Region" },
  });
  tool("greet", (_, { mcpReq }) => {
    const given = acceptedContent(mcpReq.inputResponses, "who");
    if (given) return text(`Hello, ${given.name}`);
    const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
    const who = inputRequired.elicit({ message: "Who?", requestedSchema });
    return inputRequired({ inputRequests: { who } });
  });
  tool("chatter", async (_, { mcpReq }) => {
    for (const level of ["debug", "error"]) await mcpReq.log(level, level);
    return text("said");
  });
  tool("hold", (_, { mcpReq }) => {
    mcpReq.signal.addEventListener("abort", () => note("aborted"));
    note("held");
    return new Promise(() => {});
  });
  tool("add_tool", () => {
    added.push("newcomer");
    if (handler) handler.notify.toolsChanged();
    else tool("newcomer", () => text("new"));
    return text("added");
  });
  tool("touch", async () => {
    if (handler) handler.notify.resourceUpdated("memo://one");
    else await server.server.sendResourceUpdated({ uri: "memo://one" });
    return text("touched");
  });
  for (const name of added) tool(name, () => text("new"));
  server.registerResource("one", "memo://one", {}, ({ href }) => ({
    contents: [{ uri: href, text: "first memo" }],
  }));
  server.registerPrompt("hello", {}, () => ({
    messages: [{ role: "user", content: { type: "text", text: "Hello" } }],
  }));
  return server;
}

function twoLines() {
  let input = "";
  return new Promise((resolve) => {
    process.stdin.on("data", function gather(piece) {
      input += piece;
      if (input.split("\n").length < 3) return;
      process.stdin.off("data", gather).pause().unshift(Buffer.from(input));
      resolve();
    });
  });
}

note("start", process.pid);
const options = flags["modern-only"] ? { legacy: "reject" } : {};
if (flags.http) {
  handler = createMcpHandler(make, options);
  const fetch = (request) => handler.fetch(request);
  const { port } = globalThis.Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch });
  console.log(`http://127.0.0.1:${port}/mcp`);
} else {
  if (flags.late) await twoLines();
  serveStdio(make, options);
  process.stdin.resume();
}
