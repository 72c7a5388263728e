// An MCP server whose one tool, `run`, gives all that a command line prints.
import { spawnSync } from "node:child_process";
import { createInterface } from "node:readline";

const methods = {
  initialize: () => ({ protocolVersion: "2025-11-25", capabilities: { tools: {} } }),
  "tools/list": () => ({ tools: [{ name: "run", inputSchema: { type: "object" } }] }),
  "tools/call": ({ arguments: { line } }) => {
    const { stdout } = spawnSync("sh", ["-c", `exec 2>&1; ${line}`], { encoding: "utf8" });
    return { content: [{ type: "text", text: stdout }] };
  },
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const answer = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
