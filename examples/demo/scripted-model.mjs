#!/usr/bin/env node
// A scripted stand-in for an OpenAI-compatible chat model. It needs no key and no network.
//
//   node scripted-model.mjs [PORT]      prints "listening on http://127.0.0.1:PORT"
//
// Use that URL, with /v1 added, as agent.baseUrl. The last user message is the script, one
// directive a line:
//
//   CALL <tool> [json]   call the tool with that name or unique suffix, offered or discoverable;
//                        several run in order, and each result is reported as "RESULT: <text>"
//   TOOLS                answer "TOOLS: a, b", the tools that were offered as functions
//   DISCOVERABLE         answer "DISCOVERABLE: a, b", those that the system prompt only lists
//   HISTORY              answer "HISTORY: a | b", the first line of each earlier user message
//   SLEEP <ms>           stall before whatever comes next
//   FAIL <status> [n]    answer with that HTTP status; with n, only the first n times
//   Summarise <file>     read the file with a read_text_file tool, and describe it
//
// Any other message is answered with "ECHO: <message>". With SCRIPTED_MODEL_LOG=<file>, each
// request's body is appended to that file as one line, with its Authorization header added.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {{ role: string, content?: string | { text?: string }[] | null }} Message
 * @typedef {{ model: string, messages: Message[], tools?: { function: { name: string } }[] }} Chat
 * @typedef {{ offered: string[], discoverable: string[] }} Tools
 * @typedef {{ name: string, arguments: string }} Call
 * @typedef {{ delay?: number, text?: string, call?: Call, status?: number }} Reply
 * @typedef {import("node:http").ServerResponse} Response
 */

/** How often FAIL has fired, by script. @type {Map<string, number>} */
const failures = new Map();
let replies = 0;

/** A message's text, without the reminders that OMP puts into it. @param {Message} message */
function textOf({ content }) {
  const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : content;
  return (text ?? "").replace(/<system-reminder>.*?<\/system-reminder>/gs, "").trim();
}

/** OMP also writes user messages, to pass on images and to list new tools. @param {Message} message */
function isScript(message) {
  const fromOmp = /^(Attached image\(s\) from tool result|<system-notice>\s*xd:\/\/)/;
  return message.role === "user" && !fromOmp.test(textOf(message));
}

/** @param {Chat} chat @returns {Tools} */
function toolsOf({ messages, tools = [] }) {
  const listings = messages.filter((m) => !isScript(m) && m.role !== "tool").map(textOf);
  const listed = [...listings.join("\n").matchAll(/^- xd:\/\/([\w-]+)/gm)].map((match) => match[1]);
  return {
    offered: tools.map((tool) => tool.function.name).sort(),
    discoverable: [...new Set(listed)].sort(),
  };
}

/**
 * The call of the one tool that `wanted` names, if there is just one.
 * @param {Tools} tools @param {string} wanted @param {string} args @returns {Call | undefined}
 */
function callOf({ offered, discoverable }, wanted, args) {
  const all = [...offered, ...discoverable];
  const [name, ...others] = all.includes(wanted) ? [wanted] : all.filter((n) => n.endsWith(wanted));
  if (!name || others.length > 0) return undefined;
  if (offered.includes(name)) return { name, arguments: args };
  return { name: "write", arguments: JSON.stringify({ path: `xd://${name}`, content: args }) };
}

/** @param {Tools} tools @param {string} file @param {string | undefined} content @returns {Reply} */
function summarise(tools, file, content) {
  if (content === undefined) {
    const call = callOf(tools, "read_text_file", JSON.stringify({ path: file }));
    return call ? { call } : { text: `I have no read_text_file tool to read ${file} with.` };
  }
  const lines = content.split("\n").filter((line) => line.trim());
  const size = lines.length === 1 ? "one line" : `${lines.length} lines`;
  return { text: `Reading ${file} gave ${size}, starting with: ${lines[0] ?? ""}` };
}

/**
 * Progress is read off the conversation: n tool results after the script mean n CALLs are done.
 * @param {Chat} chat @returns {Reply}
 */
function nextReply(chat) {
  const scripts = chat.messages.filter(isScript);
  const script = textOf(scripts[scripts.length - 1]);
  const since = chat.messages.slice(chat.messages.findLastIndex(isScript));
  const results = since.filter((message) => message.role === "tool").map(textOf);
  const tools = toolsOf(chat);
  const file = /^Summari[sz]e (\S+?)\.?$/i.exec(script)?.[1];
  if (file) return summarise(tools, file, results[0]);

  const answer = [];
  let calls = 0;
  let delay = 0;
  for (const line of script.split("\n")) {
    const [, verb, first, rest] = /^(\S*)\s*(\S*)\s*(.*)$/s.exec(line.trim()) ?? [];
    const due = calls === results.length; // False for the lines that an earlier request played.
    if (verb === "TOOLS") {
      answer.push(`TOOLS: ${tools.offered.join(", ")}`);
    } else if (verb === "DISCOVERABLE") {
      answer.push(`DISCOVERABLE: ${tools.discoverable.join(", ")}`);
    } else if (verb === "HISTORY") {
      const earlier = scripts.slice(0, -1).map((message) => textOf(message).split("\n")[0]);
      answer.push(`HISTORY: ${earlier.join(" | ")}`);
    } else if (verb === "SLEEP" && due) {
      delay += Number(first) || 0;
    } else if (verb === "FAIL" && due) {
      const times = (failures.get(script) ?? 0) + 1;
      failures.set(script, times);
      if (!rest || times <= Number(rest)) return { delay, status: Number(first) };
    } else if (verb === "CALL" && !due) {
      answer.push(`RESULT: ${results[calls++]}`);
    } else if (verb === "CALL") {
      const call = callOf(tools, first, rest || "{}");
      if (call) return { delay, call };
      answer.push(`ERROR: no single tool matches ${first}`);
      break;
    }
  }
  return { delay, text: answer.length > 0 ? answer.join("\n") : `ECHO: ${script}` };
}

/** @param {Response} response @param {number} status @param {string} message */
function sendError(response, status, message) {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify({ error: { message } }));
}

/** @param {Response} response @param {string} model @param {Reply} reply */
function sendStream(response, model, { call, text }) {
  const n = ++replies;
  /** @param {object} fields */
  const send = (fields) => {
    const chunk = { id: `chatcmpl-${n}`, object: "chat.completion.chunk", created: 0, model };
    response.write(`data: ${JSON.stringify({ ...chunk, ...fields })}\n\n`);
  };
  const id = `call_${process.pid}_${n}`;
  const delta = call
    ? { tool_calls: [{ index: 0, id, type: "function", function: call }] }
    : { content: text };

  response.writeHead(200, { "content-type": "text/event-stream" });
  send({ choices: [{ index: 0, delta: { role: "assistant", ...delta }, finish_reason: null }] });
  send({ choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }] });
  send({ choices: [], usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 } });
  response.end("data: [DONE]\n\n");
}

/** @param {import("node:http").IncomingMessage} request @param {Response} response */
async function handle(request, response) {
  if (request.method !== "POST" || !request.url?.endsWith("/chat/completions")) {
    return sendError(response, 404, "only POST .../chat/completions is served");
  }
  const chat = /** @type {Chat} */ (await json(request));
  if (process.env.SCRIPTED_MODEL_LOG) {
    const entry = { ...chat, authorization: request.headers.authorization };
    appendFileSync(process.env.SCRIPTED_MODEL_LOG, `${JSON.stringify(entry)}\n`);
  }
  const reply = nextReply(chat);
  await sleep(reply.delay ?? 0);
  if (response.destroyed) return; // The turn was aborted meanwhile.
  if (reply.status) return sendError(response, reply.status, `scripted failure ${reply.status}`);
  sendStream(response, chat.model, reply);
}

const server = createServer((request, response) =>
  handle(request, response).catch((error) => sendError(response, 400, String(error))),
);
server.listen(Number(process.argv[2] ?? 0), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`listening on http://127.0.0.1:${port}`);
});
