// The least that ACP asks of an agent: MCP only over stdio, and no images, steering or reopening. It
// has no model. A prompt's line "CALL <tool> <json>" calls that tool, "TOOLS" names them all, and
// the answer is otherwise the prompt itself.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const client = new Client({ name: "acp-agent", version: "1" });
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (fields) => send({ method: "session/update", params: { sessionId: "s", update: fields } });
const toolsChanged = new Promise((resolve) => client.setNotificationHandler(ToolListChangedNotificationSchema, resolve));

async function answerTo(line) {
  const [, verb, name, json] = /^(CALL|TOOLS|CHANGED)\s*(\S*)\s*(.*)/.exec(line) ?? [];
  if (verb === "CHANGED") return toolsChanged.then(() => "");
  if (verb === "TOOLS") return (await client.listTools()).tools.map((tool) => tool.name).join(" ");
  if (!verb) return line;
  update({ sessionUpdate: "tool_call", toolCallId: name, title: `${name} (room)`, status: "in_progress" });
  const { content } = await client.callTool({ name, arguments: JSON.parse(json || "{}") });
  update({ sessionUpdate: "tool_call_update", toolCallId: name, status: "completed" });
  return content[0].text;
}

const methods = {
  initialize: () => ({ protocolVersion: 1 }),
  async "session/new"({ mcpServers: [{ command, args, env }] }) {
    const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
    await client.connect(new StdioClientTransport({ command, args, env: variables }));
    await client.listTools();
    return { sessionId: "s" };
  },
  async "session/prompt"({ prompt }) {
    const answers = [];
    for (const line of prompt.flatMap(({ text }) => text.trim().split("\n"))) answers.push(await answerTo(line));
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: answers.join("\n") } });
    return { stopReason: "end_turn", usage: { inputTokens: 7, outputTokens: 3, totalTokens: 10 } };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) send({ id, result: await methods[method](params) });
}
await client.close();
