// Stands in for OMP where its start would take most of a test's time. A prompt is a shell script,
// which runs in the workspace, and its output is the answer. "HISTORY" answers the earlier prompts.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { createInterface } from "node:readline";
import { text as readText } from "node:stream/consumers";

const flag = (name) => process.argv[process.argv.indexOf(name) + 1];
const session = `${flag("--session-dir")}/session.jsonl`;
const say = (type, frame) => console.log(JSON.stringify({ type, ...frame }));
let shell;

async function answerTo(prompt) {
  const earlier = fs.readFileSync(session, { encoding: "utf8", flag: "a+" });
  if (prompt === "HISTORY") return `[${earlier.trim().split("\n")}]`;
  fs.appendFileSync(session, `${JSON.stringify(prompt)}\n`);
  shell = spawn("bash", ["--norc", "-ec", `exec 2>&1\n${prompt}`], { cwd: flag("--cwd"), stdio: ["ignore", "pipe", "inherit"], detached: true });
  return readText(shell.stdout);
}

say("ready");
for await (const line of createInterface(process.stdin)) {
  const { type, id, message, tools = [] } = JSON.parse(line);
  say("response", { id, success: true, data: { toolNames: tools.map(({ name }) => name) } });
  if (type === "abort" && shell?.exitCode === null) process.kill(-shell.pid, "SIGKILL");
  if (type !== "prompt") continue;
  say("agent_start");
  say("turn_start");
  answerTo(message).then((text) => {
    say("message_end", { message: { role: "assistant", content: [{ type: "text", text }], stopReason: "stop" } });
    say("agent_end");
  });
}
