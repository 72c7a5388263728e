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
//   ALSO <tool> [json]   call that one too, in parallel with the CALL above it
//   SAY <text>           answer with that text
//   NOTE <text>          say that text before the call that comes next
//   QUIET                report no result from here on
//   THINK <text>         reason with that text before the reply that comes next
//   FILL <n>             answer with n characters, "0123456789" over and over
//   TOOLS                answer "TOOLS: a, b", the tools that were offered as functions
//   DISCOVERABLE         answer "DISCOVERABLE: a, b", those that the system prompt only lists
//   HISTORY              answer "HISTORY: a | b", the first line of each earlier user message
//   SLEEP <ms>           stall before whatever comes next
//   STREAM <n> [ms]      send text and a call's arguments in pieces of n characters, not whole,
//                        and that long apart
//   WAIT <file>          send the answer up to here, and the rest once that file exists
//   USAGE <in> [out]     report that many prompt and completion tokens, not 10 and 5
//   FAIL <status> [n]    answer with that HTTP status; with n, only the first n times
//   Summarise <file>     read the file with a read_text_file tool, and describe it
//
// STREAM and USAGE hold for each reply from their line on. When the agent compacts its conversation,
// it gets one line as the summary.
// A turn that roomhost resumes goes on with its script, and repeats each call that has no result.
// Any other message is answered with "ECHO: <message>". With SCRIPTED_MODEL_LOG=<file>, each
// request's body is appended to that file as one line, with its Authorization header added.
// With SCRIPTED_MODEL_SCRIPTS=<module>, that module's `scriptFor(message)` gives each message's script.
import { appendFileSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {object} Message
 * @property {string} role
 * @property {string | { text?: string }[] | null} [content]
 * @property {{ id: string }[]} [tool_calls]
 * @property {string} [tool_call_id]
 *
 * @typedef {{ model: string, messages: Message[], tools?: { function: { name: string } }[] }} Chat
 * @typedef {{ offered: string[], discoverable: string[] }} Tools
 * @typedef {{ name: string, arguments: string }} Call
 * @typedef {import("node:http").ServerResponse} Response
 *
 * @typedef {object} Reply An error status, or calls, or the lines of an answer.
 * @property {number} [status]
 * @property {Call[]} [calls]
 * @property {(string | { waitFor: string })[]} [answer]
 * @property {string} [thought]
 * @property {string} [note]
 * @property {number} [delay]
 * @property {number} [pieceLength]
 * @property {number} [pieceMs]
 * @property {{ input: number, output: number }} [usage]
 */

const usualUsage = { input: 10, output: 5 };
const pollMs = 20;

/** @type {{ scriptFor: (message: string) => string }} */
const { scriptFor } = process.env.SCRIPTED_MODEL_SCRIPTS
  ? await import(process.env.SCRIPTED_MODEL_SCRIPTS)
  : { scriptFor: String };

/** How often FAIL has fired, by script. @type {Map<string, number>} */
const failures = new Map();
let replies = 0;

/** A message's text, without the reminders that OMP puts into it. @param {Message} message */
function textOf({ content }) {
  const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : content;
  return (text ?? "").replace(/<system-reminder>.*?<\/system-reminder>/gs, "").trim();
}

/**
 * Others write user messages too: to pass on images, to list new tools and to resume a turn.
 * @param {Message} message
 */
function isScript(message) {
  const fromOthers = /^(\[Resumed\]|Attached image\(s\) from tool result|<system-notice>\s*xd:\/\/)/;
  return message.role === "user" && !fromOthers.test(textOf(message));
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
    if (call) return { calls: [call] };
    return { answer: [`I have no read_text_file tool to read ${file} with.`] };
  }
  const lines = content.split("\n").filter((line) => line.trim());
  const size = lines.length === 1 ? "one line" : `${lines.length} lines`;
  return { answer: [`Reading ${file} gave ${size}, starting with: ${lines[0] ?? ""}`] };
}

/** In the order of their calls, whichever ended first. @param {Message[]} messages */
function resultsOf(messages) {
  const ids = messages.flatMap((message) => message.tool_calls ?? []).map((call) => call.id);
  /** @param {Message} result */
  const place = (result) => ids.indexOf(result.tool_call_id ?? "");
  const results = messages.filter((message) => message.role === "tool");
  return results.sort((a, b) => place(a) - place(b)).map(textOf);
}

/** @param {string} line */
function directiveOf(line) {
  const [, verb, all, first, rest] = /^(\S*)\s*((\S*)\s*(.*))$/s.exec(line.trim()) ?? [];
  return { verb, all, first, rest };
}

/**
 * Progress is read off the conversation: n tool results after the script mean n calls are done.
 * @param {Chat} chat @returns {Reply}
 */
function nextReply(chat) {
  const scripts = chat.messages.filter(isScript);
  const script = textOf(scripts[scripts.length - 1]);
  const results = resultsOf(chat.messages.slice(chat.messages.findLastIndex(isScript)));
  if (script.startsWith("<conversation>")) return { answer: ["SUMMARY of the conversation"] };
  const tools = toolsOf(chat);
  const file = /^Summari[sz]e (\S+?)\.?$/i.exec(script)?.[1];
  if (file) return summarise(tools, file, results[0]);

  /** @type {Reply} */
  const manner = {};
  const answer = [];
  const calls = [];
  let done = 0;
  let quiet = false;
  for (const { verb, all, first, rest } of scriptFor(script).split("\n").map(directiveOf)) {
    if (calls.length > 0 && verb !== "ALSO") break;
    const due = done === results.length; // False for the lines that an earlier request played.
    const calling = verb === "CALL" || verb === "ALSO";
    if (verb === "SAY") {
      answer.push(all);
    } else if (verb === "FILL") {
      answer.push("".padEnd(Number(first), "0123456789"));
    } else if (verb === "WAIT") {
      answer.push({ waitFor: all });
    } else if (verb === "STREAM") {
      manner.pieceLength = Number(first);
      manner.pieceMs = Number(rest);
    } else if (verb === "QUIET") {
      quiet = true;
    } else if (verb === "USAGE") {
      manner.usage = { input: Number(first), output: Number(rest || usualUsage.output) };
    } else if (verb === "TOOLS") {
      answer.push(`TOOLS: ${tools.offered.join(", ")}`);
    } else if (verb === "DISCOVERABLE") {
      answer.push(`DISCOVERABLE: ${tools.discoverable.join(", ")}`);
    } else if (verb === "HISTORY") {
      const earlier = scripts.slice(0, -1).map((message) => textOf(message).split("\n")[0]);
      answer.push(`HISTORY: ${earlier.join(" | ")}`);
    } else if (verb === "THINK" && due) {
      manner.thought = all;
    } else if (verb === "NOTE" && due) {
      manner.note = all;
    } else if (verb === "SLEEP" && due) {
      manner.delay = (manner.delay ?? 0) + (Number(first) || 0);
    } else if (verb === "FAIL" && due) {
      const times = (failures.get(script) ?? 0) + 1;
      failures.set(script, times);
      if (!rest || times <= Number(rest)) return { ...manner, status: Number(first) };
    } else if (calling && !due) {
      if (!quiet) answer.push(`RESULT: ${results[done]}`);
      ++done;
    } else if (calling) {
      const call = callOf(tools, first, rest || "{}");
      if (!call) return { ...manner, answer: [...answer, `ERROR: no single tool matches ${first}`] };
      calls.push(call);
    }
  }
  if (calls.length > 0) return { ...manner, calls };
  if (!answer.some((line) => typeof line === "string")) answer.push(`ECHO: ${script}`);
  return { ...manner, answer };
}

/** @param {Response} response @param {number} status @param {string} message */
function sendError(response, status, message) {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify({ error: { message } }));
}

/** @param {string} text @param {number | undefined} length @returns {string[]} */
function piecesOf(text, length) {
  return (length && text.match(new RegExp(`.{1,${length}}`, "gsu"))) || [text];
}

/** @param {Reply} reply @param {string} id @param {Response} response */
async function* deltasOf({ calls = [], answer = [], thought, note, pieceLength }, id, response) {
  if (thought) yield* piecesOf(thought, pieceLength).map((piece) => ({ reasoning_content: piece }));
  if (note) yield* piecesOf(note, pieceLength).map((content) => ({ content }));
  for (const [index, { name, arguments: all }] of calls.entries()) {
    const [first, ...others] = piecesOf(all, pieceLength);
    const call = { index, id: `call_${id}_${index}`, type: "function" };
    yield { tool_calls: [{ ...call, function: { name, arguments: first } }] };
    for (const piece of others) yield { tool_calls: [{ index, function: { arguments: piece } }] };
  }
  let unsent = "";
  let separator = "";
  const flush = () => piecesOf(unsent, pieceLength).map((content) => ({ content }));
  for (const line of answer) {
    if (typeof line === "string") {
      unsent += separator + line;
      separator = "\n";
      continue;
    }
    yield* flush();
    unsent = "";
    while (!existsSync(line.waitFor) && !response.destroyed) await sleep(pollMs);
  }
  if (unsent) yield* flush();
}

/** @param {Response} response @param {string} model @param {Reply} reply */
async function* eventsOf(response, model, reply) {
  const id = `${process.pid}_${++replies}`;
  const chunk = { id: `chatcmpl-${id}`, object: "chat.completion.chunk", created: 0, model };
  /** @param {object} fields */
  const event = (fields) => `data: ${JSON.stringify({ ...chunk, ...fields })}\n\n`;
  /** @type {string | undefined} */
  let role = "assistant";
  for await (const delta of deltasOf(reply, id, response)) {
    yield event({ choices: [{ index: 0, delta: { role, ...delta }, finish_reason: null }] });
    role = undefined;
    if (reply.pieceMs) await sleep(reply.pieceMs);
  }
  const reason = reply.calls ? "tool_calls" : "stop";
  yield event({ choices: [{ index: 0, delta: {}, finish_reason: reason }] });
  const { input, output } = reply.usage ?? usualUsage;
  const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
  yield event({ choices: [], usage });
  yield "data: [DONE]\n\n";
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
  response.writeHead(200, { "content-type": "text/event-stream" });
  // It fails only when the turn is aborted.
  await pipeline(eventsOf(response, chat.model, reply), response).catch(() => {});
}

const server = createServer((request, response) =>
  handle(request, response).catch((error) => sendError(response, 400, String(error))),
);
server.listen(Number(process.argv[2] ?? 0), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`listening on http://127.0.0.1:${port}`);
});
