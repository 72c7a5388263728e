// Stands in for OMP and the scripted model, whose start would take most of the time. It follows the
// CALL lines of its prompt, keeps its conversation in a file, and asks again when a call fails.
import * as fs from "node:fs";
import { createInterface } from "node:readline";

const folder = process.argv[process.argv.indexOf("--session-dir") + 1];
const file = `${folder}/conversation.json`;
fs.mkdirSync(folder, { recursive: true });
let conversation = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : undefined;
let tools = [];
let calls = 0;

const say = (type, frame) => console.log(JSON.stringify({ type, ...frame }));

function keep(next) {
  fs.writeFileSync(`${file}.new`, JSON.stringify((conversation = next)));
  fs.renameSync(`${file}.new`, file);
}

function step() {
  say("turn_start");
  const [, tool, given] = /^CALL (\S+) (.*)/.exec(conversation[0] ?? "") ?? [];
  const content = [{ type: "text", text: tool ? "next" : "done" }];
  say("message_end", { message: { role: "assistant", content, stopReason: "stop", usage: { input: 1 } } });
  if (!tool) return say("agent_end");
  const toolName = tools.find((name) => name.endsWith(tool));
  say("host_tool_call", { id: `${++calls}`, toolName, arguments: JSON.parse(given) });
}

say("ready");
for await (const line of createInterface(process.stdin)) {
  const { type, id, message, result, ...command } = JSON.parse(line);
  if (type === "host_tool_result") {
    if (!result.content[0].text.startsWith("outcome_unknown")) keep(conversation.slice(1));
    step();
    continue;
  }
  tools = command.tools?.map((tool) => tool.name) ?? tools;
  say("response", { id, success: true, data: { toolNames: tools } });
  if (type !== "prompt") continue;
  if (!message.startsWith("[Resumed]")) keep(message.split("\n"));
  say("agent_start");
  step();
}
