// What takes too long to try on every agent: node slow.test.mjs [KIND]
import assert from "node:assert/strict";
import { test } from "node:test";
import { startProvider } from "../../peers/provider.mjs";
import { withNode } from "../api/node.mjs";
import { agentOf, key } from "./kinds.mjs";

const kind = process.argv[2] ?? "claude";

// The agent's own clock is what is tested, so the server really takes that long.
const slowServer = `
  while read -r line; do
    id=$(printf %s "$line" | sed -n 's/.*"id":\\([0-9]*\\).*/\\1/p')
    case $line in
      *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
      *tools/list*) result='{"tools":[{"name":"wait","inputSchema":{"type":"object"}}]}' ;;
      *tools/call*) sleep 90; result='{"content":[{"type":"text","text":"at last"}]}' ;;
      *) continue ;;
    esac
    printf '{"jsonrpc":"2.0","id":%s,"result":%s}\\n' "$id" "$result"
  done`;

await test(
  "K2: a call may last 90 seconds",
  withNode({}, async (node) => {
    const provider = await startProvider({ key });
    const mcpServers = { slow: { command: "sh", args: ["-c", slowServer], era: "legacy" } };
    const { path } = await node.room("a", { mcpServers, agent: agentOf(kind, provider) });
    const outcome = await node.post(`${path}/turns`, { prompt: "CALL slow_wait" }).finally(provider.close);
    assert.match(outcome.text, /at last/, JSON.stringify(outcome));
  }),
);
