// The scripted model, which also prints a line for each request: when it had arrived, and what it was.
// It listens in, since a proxy would add its own time to every turn.
import { subscribe } from "node:diagnostics_channel";
import { writeSync } from "node:fs";

subscribe("http.server.request.start", (message) => {
  const { request } = /** @type {{request: import("node:http").IncomingMessage}} */ (message);
  if (request.method !== "POST") return;
  /** @type {Buffer[]} */
  const pieces = [];
  request.on("data", (piece) => pieces.push(piece));
  request.on("end", () => {
    const atMs = Number(process.hrtime.bigint()) / 1e6;
    /** @type {{messages: {role: string, content: unknown}[], tools?: unknown[]}} */
    const { messages, tools = [] } = JSON.parse(Buffer.concat(pieces).toString());
    const prompt = messages.findLast(({ role }) => role === "user");
    const mark = /\bmark-\d+/.exec(JSON.stringify(prompt))?.[0];
    const answers = messages.filter(({ role }) => role === "assistant").length;
    writeSync(1, `${JSON.stringify({ atMs, mark, tools: tools.length, answers })}\n`);
  });
});

await import("../../examples/demo/scripted-model.mjs");
