// A scripted model provider in all four formats. The path chooses the format.
//
//   const provider = await startProvider({ key });       // .url, .requests, .release(), .close()
//   node provider.mjs [--key KEY] [--tls CERT,KEY] [--report FD] [--port N]      prints its URL
//
// Its URL is the base for `anthropic` and `gemini`; add /v1 for the two of OpenAI. The script is the
// last user text that has a directive, one to a line. Without one the answer is "OK".
//
//   SAY <text>          answer with that text
//   FILL <n>            answer with n characters, in pieces of 1000
//   CALL <tool> [json]  call that tool, or the one offered whose name ends so; several run in order, and
//                       each result is said as "RESULT: …"
//   USAGE <in> <out>    report that many tokens, none of them cached. Else it reports 100 of input,
//                       40 of them cached, and 20 of output, 5 of them reasoning
//   UNCOUNTED           report no usage
//   FAIL <status> [n]   answer with that status, and echo the credentials; with n, only n times
//   BREAK <status>      after the text, send such an error as an event
//   DROP                after the text, drop the connection
//   HOLD                after the text, wait for release() or a POST to /release
//   STALL               wait for the same before answering at all
//   REDIRECT <url>      answer 307
import { EventEmitter, once } from "node:events";
import { readFileSync, writeSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { text as readText } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const usualUsage = { input: 100, cached: 40, output: 20, reasoning: 5 };
const directive = /^(SAY|FILL|CALL|USAGE|UNCOUNTED|FAIL|BREAK|DROP|HOLD|STALL|REDIRECT)\b *(.*)$/gm;

const partsOf = (content) => (typeof content === "string" ? [{ text: content }] : (content ?? []));
const textOf = (content) => partsOf(content).map((part) => part.text ?? "").join("\n");

// A format reads a request as `items`: the user's { text } and { result }, in order. It writes a
// reply as one `whole` body, and as the events up to the end of the text and those that follow.
const anthropic = {
  items: ({ messages }) =>
    messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }) => partsOf(content))
      .map((part) => (part.type === "tool_result" ? { result: textOf(part.content) } : part)),
  error(status, message) {
    const types = { 400: "invalid_request", 401: "authentication", 429: "rate_limit", 529: "overloaded" };
    return { type: "error", error: { type: `${types[status] ?? "api"}_error`, message } };
  },
  write({ id, model, pieces, call, used }) {
    const usage = used && {
      input_tokens: used.input - used.cached,
      cache_read_input_tokens: used.cached,
      cache_creation_input_tokens: 0,
      output_tokens: used.output,
    };
    const block = call ? { type: "tool_use", id, name: call.name, input: {} } : { type: "text", text: "" };
    const deltas = call
      ? [{ type: "input_json_delta", partial_json: call.arguments }]
      : pieces.map((text) => ({ type: "text_delta", text }));
    const filled = call ? { input: JSON.parse(call.arguments) } : { text: pieces.join("") };
    const stop = { stop_reason: call ? "tool_use" : "end_turn", stop_sequence: null };
    const message = { id, type: "message", role: "assistant", model, content: [], stop_reason: null };
    return {
      whole: { ...message, content: [{ ...block, ...filled }], ...stop, usage },
      opening: [
        { type: "message_start", message: { ...message, usage: usage && { ...usage, output_tokens: 1 } } },
        { type: "content_block_start", index: 0, content_block: block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index: 0, delta })),
      ],
      closing: [
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: stop, usage: used && { output_tokens: used.output } },
        { type: "message_stop" },
      ],
    };
  },
};

function openaiError(status, message) {
  const code = { 401: "invalid_api_key", 429: "rate_limit_exceeded" }[status] ?? null;
  return { error: { message, type: status >= 500 ? "server_error" : "invalid_request_error", param: null, code } };
}

const openaiUsage = (used, input, output) =>
  used && {
    [`${input}_tokens`]: used.input,
    [`${input}_tokens_details`]: { cached_tokens: used.cached },
    [`${output}_tokens`]: used.output,
    [`${output}_tokens_details`]: { reasoning_tokens: used.reasoning },
    total_tokens: used.input + used.output,
  };

const chat = {
  items: ({ messages }) =>
    messages.flatMap(({ role, content }) => {
      if (role === "tool") return [{ result: textOf(content) }];
      return role === "user" ? partsOf(content) : [];
    }),
  error: openaiError,
  write({ id, model, pieces, call, used }, request) {
    const usage = openaiUsage(used, "prompt", "completion");
    const calls = call && { tool_calls: [{ index: 0, id, type: "function", function: call }] };
    const message = { role: "assistant", ...(calls ?? { content: pieces.join("") }) };
    const finish_reason = call ? "tool_calls" : "stop";
    const head = { id, object: "chat.completion.chunk", created: 0, model };
    const chunk = (delta, reason = null) => ({ ...head, choices: [{ index: 0, delta, finish_reason: reason }] });
    return {
      whole: { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage },
      opening: call ? [chunk(message)] : pieces.map((content) => chunk({ role: "assistant", content })),
      closing: [
        chunk({}, finish_reason),
        ...(request.stream_options?.include_usage ? [{ ...head, choices: [], usage }] : []),
        "[DONE]",
      ],
    };
  },
};

const responses = {
  items: ({ input }) =>
    partsOf(input).flatMap((item) => {
      if (item.type === "function_call_output") return [{ result: textOf(item.output) }];
      return item.role === "user" ? partsOf(item.content) : [{ text: item.text }];
    }),
  error: openaiError,
  errorEvent: ({ error }) => ({ type: "error", code: error.code ?? error.type, message: error.message }),
  write({ id, model, pieces, call, used }) {
    const part = { type: "output_text", text: pieces.join(""), annotations: [] };
    const item = call
      ? { id: `fc_${id}`, type: "function_call", call_id: id, ...call, status: "completed" }
      : { id: `msg_${id}`, type: "message", role: "assistant", content: [part], status: "completed" };
    const usage = openaiUsage(used, "input", "output");
    const whole = { id, object: "response", created_at: 0, model, status: "completed", error: null, output: [item], usage };
    const place = { item_id: item.id, output_index: 0, content_index: 0 };
    const begun = { ...item, status: "in_progress", ...(call ? { arguments: "" } : { content: [] }) };
    const deltas = call
      ? [{ type: "response.function_call_arguments.delta", ...place, delta: call.arguments }]
      : [
          { type: "response.content_part.added", ...place, part: { ...part, text: "" } },
          ...pieces.map((delta) => ({ type: "response.output_text.delta", ...place, delta })),
        ];
    return {
      whole,
      opening: [
        { type: "response.created", response: { ...whole, status: "in_progress", output: [], usage: null } },
        { type: "response.output_item.added", output_index: 0, item: begun },
        ...deltas,
      ],
      closing: [
        { type: "response.output_item.done", output_index: 0, item },
        { type: "response.completed", response: whole },
      ],
    };
  },
};

const gemini = {
  items: ({ contents }) =>
    contents
      .filter(({ role }) => role !== "model")
      .flatMap(({ parts }) => parts)
      .map(({ text, functionResponse: called }) =>
        called ? { result: called.response.output ?? JSON.stringify(called.response) } : { text },
      ),
  error(code, message) {
    // This is how it refuses a key.
    if (code === 401) {
      const details = [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: "API_KEY_INVALID" }];
      return { error: { code: 400, message, status: "INVALID_ARGUMENT", details } };
    }
    const status = { 400: "INVALID_ARGUMENT", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE" }[code];
    return { error: { code, message, status: status ?? "INTERNAL" } };
  },
  write({ id, model, pieces, call, used }) {
    const usageMetadata = used && {
      promptTokenCount: used.input,
      cachedContentTokenCount: used.cached,
      candidatesTokenCount: used.output - used.reasoning,
      thoughtsTokenCount: used.reasoning,
      totalTokenCount: used.input + used.output,
    };
    const chunk = (part, last) => ({
      candidates: [{ index: 0, content: { role: "model", parts: [part] }, finishReason: last && "STOP" }],
      usageMetadata: last && usageMetadata,
      modelVersion: model,
      responseId: id,
    });
    const called = call && { functionCall: { name: call.name, args: JSON.parse(call.arguments) } };
    return {
      whole: chunk(called ?? { text: pieces.join("") }, true),
      opening: call ? [] : pieces.map((text) => chunk({ text })),
      closing: [chunk(called ?? { text: "" }, true)],
    };
  },
};

const routes = [
  [/\/v1\/messages(\/count_tokens)?$/, anthropic, "x-api-key"],
  [/\/v1\/chat\/completions$/, chat],
  [/\/v1\/responses(\/input_tokens|\/compact)?$/, responses],
  [/\/v1\w*\/models\/[^/]+:(streamGenerateContent|generateContent|countTokens)$/, gemini, "x-goog-api-key"],
];

/** The tools that a request offers, in any format. One of Responses' may be in a `namespace`. */
export const toolsOf = ({ tools = [] }) =>
  tools.flatMap((tool) => {
    if (tool.type === "namespace") return tool.tools.map(({ name }) => ({ name, namespace: tool.name }));
    return (tool.functionDeclarations ?? [tool.function ?? tool]).map(({ name }) => ({ name }));
  });

function toolFor(wanted, tools) {
  const named = (fits) => tools.find(({ name }) => name && fits(name));
  return named((name) => name === wanted) ?? named((name) => name.endsWith(wanted)) ?? { name: wanted };
}

/** Progress is read off the conversation: n results after the script mean that n calls are done. */
function planOf(items, tools) {
  const isScript = (item) => item.text?.match(directive);
  const at = items.findLastIndex(isScript);
  const results = items.slice(at + 1).filter((item) => "result" in item);
  const plan = { script: items[at]?.text ?? "", pieces: [], used: usualUsage };
  const say = (text) => plan.pieces.push(plan.pieces.length > 0 ? `\n${text}` : text);
  let done = 0;
  for (const [, verb, all] of plan.script.matchAll(directive)) {
    const [, first, rest] = /^(\S*)\s*(.*)$/.exec(all);
    if (verb === "SAY") say(all);
    else if (verb === "FILL") plan.pieces = "".padEnd(Number(first), "0123456789").match(/.{1,1000}/g);
    else if (verb === "USAGE") plan.used = { input: Number(first), cached: 0, output: Number(rest), reasoning: 0 };
    else if (verb === "UNCOUNTED") plan.used = undefined;
    else if (verb === "CALL" && done < results.length) say(`RESULT: ${results[done++].result}`);
    else if (verb === "CALL") return { ...plan, call: { ...toolFor(first, tools), arguments: rest || "{}" } };
    else if (done === results.length) plan[verb] = { first, rest };
  }
  if (plan.pieces.length === 0) say("OK");
  return plan;
}

function sendJson(response, status, value, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
}

/** It waits for the reader, so `record.sent` shows back-pressure. */
async function sendEvents(response, events, record) {
  for (const event of events) {
    const name = event.type ? `event: ${event.type}\n` : "";
    const text = `${name}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
    const written = new Promise((resolve) => response.write(text, resolve));
    if (response.writableNeedDrain || event === events.at(-1)) await written;
    record.sent += text.length;
  }
}

/**
 * Without a `key` it takes any. Each of `requests` is { url, headers, text, body, sent, closed }, where
 * `closed` is "whole" or "cut" once it is over. `events` emits "request" and "closed" with it.
 * @param {{ key?: string, tls?: { cert: string | Buffer, key: string | Buffer }, port?: number }} [options]
 */
export async function startProvider({ key, tls, port = 0 } = {}) {
  /** @type {any[]} */
  const requests = [];
  const events = new EventEmitter().setMaxListeners(0);
  const failures = new Map();
  const release = () => void events.emit("release");

  async function handle(request, response) {
    const { url, headers } = request;
    const [path] = url.split("?");
    if (path === "/release") return sendJson(response, 200, { released: events.emit("release") });
    if (path === "/sent") return sendJson(response, 200, { sent: requests.at(-1)?.sent });
    const text = await readText(request);
    const record = { url, headers, text, body: text ? JSON.parse(text) : undefined, sent: 0 };
    const id = `r${process.pid}_${requests.push(record)}`;
    const released = new Promise((resolve) => {
      events.once("release", resolve);
      response.once("close", () => {
        events.off("release", resolve);
        record.closed = response.writableEnded ? "whole" : "cut";
        events.emit("closed", record);
      });
    });
    events.emit("request", record);

    const [, format, keyHeader] = routes.find(([pattern]) => pattern.test(path)) ?? [];
    if (!format || request.method !== "POST") return sendJson(response, 404, openaiError(404, "no such route"));
    const given = headers[keyHeader] ?? (format === gemini ? undefined : headers.authorization?.replace(/^Bearer /, ""));
    const errorOf = (status) =>
      format.error(status, `scripted failure ${status} for ${given} ${headers["x-secret"] ?? ""}`.trim());
    const fail = (status) => {
      const body = errorOf(status);
      const more = { "retry-after": "0", "x-request-id": `for ${given}`, "set-cookie": "account=1" };
      sendJson(response, format === gemini ? body.error.code : status, body, more);
    };
    if (key && given !== key) return fail(401);
    if (/(count_|input_)tokens$/.test(path)) return sendJson(response, 200, { input_tokens: usualUsage.input });
    if (path.endsWith(":countTokens")) return sendJson(response, 200, { totalTokens: usualUsage.input });

    const { body } = record;
    const plan = planOf(format.items(body), toolsOf(body));
    if (plan.STALL) await released;
    if (plan.REDIRECT) return response.writeHead(307, { location: plan.REDIRECT.first }).end();
    if (plan.FAIL) {
      failures.set(plan.script, (failures.get(plan.script) ?? 0) + 1);
      if (failures.get(plan.script) <= Number(plan.FAIL.rest || Infinity)) return fail(Number(plan.FAIL.first));
    }
    const model = body.model ?? /models\/([^:]+)/.exec(path)?.[1];
    const { whole, opening, closing } = format.write({ ...plan, id, model }, body);
    if (!body.stream && !path.endsWith(":streamGenerateContent")) return sendJson(response, 200, whole);

    response.writeHead(200, { "content-type": "text/event-stream", "x-request-id": id });
    await sendEvents(response, opening, record);
    if (plan.HOLD) await released;
    if (plan.DROP) return response.destroy();
    const error = plan.BREAK && errorOf(Number(plan.BREAK.first));
    await sendEvents(response, error ? [format.errorEvent?.(error) ?? error] : closing, record);
    return response.end();
  }

  const server = (tls ? https : http).createServer({ ...tls, noDelay: true }, (request, response) =>
    handle(request, response).catch((error) =>
      response.headersSent ? response.destroy() : sendJson(response, 400, openaiError(400, String(error))),
    ),
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`,
    requests,
    events,
    release,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const text = { type: "string" };
  const { values } = parseArgs({ options: { key: text, tls: text, report: text, port: text } });
  const [cert, key] = values.tls?.split(",").map((file) => readFileSync(file)) ?? [];
  const provider = await startProvider({ key: values.key, tls: cert && { cert, key }, port: Number(values.port ?? 0) });
  for (const event of values.report ? ["request", "closed"] : []) {
    provider.events.on(event, ({ url, headers, text: body, closed }) => {
      const report = { event, method: "POST", url, headers, size: body.length, text: body.slice(0, 2000), closed };
      writeSync(Number(values.report), `${JSON.stringify(report)}\n`);
    });
  }
  console.log(provider.url);
}
