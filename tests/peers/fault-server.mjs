// An MCP server that misbehaves on request. Flags choose how it starts, lists and ends; each tool
// is one way to answer a call. Ids and arguments stay raw text, so that their spelling is kept.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { parseArgs } from "node:util";

const { values: flags } = parseArgs({
  options: {
    http: { type: "boolean" }, // Streamable HTTP on loopback, not stdio. Prints its URL.
    journal: { type: "string" }, // Appends "KIND DETAIL" lines about all that it sees to this file.
    tool: { type: "string", multiple: true }, // Its only tools. Each answers "TAG/NAME".
    tag: { type: "string", default: "fault" },
    pages: { type: "string", default: "one" }, // A key of `paging`.
    probe: { type: "string" }, // What `server/discover` does to it: "kills", "ignored", "deafens".
    gate: { type: "string" }, // Answers `initialize` only once this file exists.
    "down-while": { type: "string" }, // Exits at once while this file exists.
    "token-file": { type: "string" }, // Answers 401 to all but the bearer token now in this file.
    "crash-after-listing": { type: "string" }, // While this file exists.
    "always-changed": { type: "boolean" }, // Sends list_changed after every listing.
    writes: { type: "boolean" }, // Its tools are not marked as read-only.
    noisy: { type: "boolean" }, // Floods stderr, and prints logs on stdout.
    stubborn: { type: "boolean" }, // Outlives the end of stdin and SIGTERM.
  },
});

function note(kind, detail = "") {
  if (flags.journal) appendFileSync(flags.journal, `${kind} ${detail}\n`);
}

const present = (file) => Boolean(file) && existsSync(file);

async function opened(gate) {
  while (gate && !existsSync(gate)) await pause(10);
}

/** The text of a member of the JSON object `text`, as it is spelt there. */
function raw(text, key) {
  let depth = 0;
  let name, start;
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]:,]/g)) {
    if (depth === 1 && (token === "," || token === "}")) {
      if (name === key) return text.slice(start, index).trim();
      name = undefined;
    } else if (depth === 1 && token === ":") start = index + 1;
    else if (depth === 1 && name === undefined) name = JSON.parse(token);
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
  }
}

const textResult = (text, more) => JSON.stringify({ content: [{ type: "text", text }], ...more });
const notification = (method, params) => JSON.stringify({ jsonrpc: "2.0", method, params });
const listChanged = notification("notifications/tools/list_changed");

const held = [];
const sessions = new Set();
let deafened = false;

// A tool returns its result's text, or nothing if it answers in some other way.
const tools = {
  echo: (_, call) => `{"content":[],"structuredContent":${call.rawArguments}}`,
  say: ({ text }) => textResult(text),
  verbatim: ({ result }) => result,
  fail: ({ text }) => textResult(text, { isError: true }),
  reject: ({ error }, call) => call.link.end(`{"jsonrpc":"2.0","id":${call.id},"error":${error}}`),
  sized: ({ bytes }) => textResult("x".repeat(bytes)),
  progress({ steps }, call) {
    for (let step = 1; step <= steps; step++) call.progress(step, steps);
    return textResult("done");
  },
  // Answers at `release`, last first, even if it was cancelled meanwhile.
  hold({ text = "held", steps = 0 }, call) {
    for (let step = 1; step <= steps; step++) call.progress(step);
    held.unshift({ text, call });
  },
  release() {
    for (const { text, call } of held.splice(0)) {
      call.progress(1, 1);
      call.answer(textResult(text));
    }
    return textResult("released");
  },
  drop({ stderr = "" }, call) {
    note("effect");
    process.stderr.write(stderr, () => call.link.drop());
  },
  deafen() {
    process.stdin.pause();
    setInterval(() => {}, 1000);
    return textResult("deaf");
  },
  // Sends a line with no end, for as long as anyone reads it.
  endless() {
    const piece = "x".repeat(1 << 20);
    const flood = () => {
      note("flooded-mib");
      process.stdout.write(piece, () => setImmediate(flood));
    };
    process.stdout.write('{"jsonrpc":"2.0","result":{"text":"', flood);
  },
  surroundings: () =>
    textResult("", { structuredContent: { env: process.env, cwd: process.cwd() } }),
  forget_session() {
    sessions.clear();
    return textResult("forgotten");
  },
  add_tool({ name }, call) {
    names.push(name);
    call.link.send(listChanged);
    return textResult("added");
  },
};

const names = flags.tool ?? Object.keys(tools);

// From a cursor to the names on that page and the next cursor. Nothing means a bad cursor.
const paging = {
  one: () => [names],
  each: (cursor = "0") => [[names[+cursor]], +cursor + 1 < names.length ? `${+cursor + 1}` : null],
  stuck: (cursor) => [cursor ? names.slice(1) : names.slice(0, 1), "again"],
  "empty-repeats": () => [names, ""],
  "empty-refused": (cursor) => (cursor === undefined ? [names, ""] : undefined),
  "empty-continues": (cursor) =>
    cursor === undefined ? [names.slice(0, 1), ""] : [names.slice(1)],
};

function describe(name) {
  const schema = '{"type":"object","properties":{"n":{"maximum":9007199254740993,"minimum":1.10}}}';
  return (
    `{"name":${JSON.stringify(name)},"description":${JSON.stringify(`The tool ${name}`)},` +
    `"inputSchema":${schema},"annotations":{"readOnlyHint":${!flags.writes}},` +
    `"execution":{"taskSupport":"forbidden"}}`
  );
}

/** `link` has `send` for a message, `end` for the answer, and `drop` to break the connection. */
async function receive(line, link) {
  const { method, params = {} } = JSON.parse(line);
  note(method ?? "response", line.length < 4096 ? line : `{"bytes":${line.length}}`);
  const id = raw(line, "id");
  if (id === undefined || method === undefined || deafened) return;
  if (method === "server/discover" && flags.probe) {
    if (flags.probe === "kills") process.exit(5);
    deafened = flags.probe === "deafens";
    return;
  }
  const answer = (result) => link.end(`{"jsonrpc":"2.0","id":${id},"result":${result}}`);
  const refuse = (code, message) =>
    link.end(`{"jsonrpc":"2.0","id":${id},"error":${JSON.stringify({ code, message })}}`);

  if (method === "initialize") {
    await opened(flags.gate);
    const { protocolVersion } = params;
    const capabilities = { tools: { listChanged: true } };
    const serverInfo = { name: "fault-server", version: "1" };
    answer(JSON.stringify({ protocolVersion, capabilities, serverInfo }));
  } else if (method === "tools/list") {
    const [page, nextCursor] = paging[flags.pages](params.cursor) ?? [];
    if (!page) return refuse(-32602, "Bad cursor");
    const next = nextCursor === undefined ? "" : `,"nextCursor":${JSON.stringify(nextCursor)}`;
    answer(`{"tools":[${page.map(describe)}]${next}}`);
    if (flags["always-changed"]) link.send(listChanged);
    if (present(flags["crash-after-listing"])) process.stdout.write("", () => process.exit(7));
  } else if (method === "tools/call") {
    const progressToken = params._meta?.progressToken;
    const progress = (progress, total) =>
      progressToken !== undefined &&
      link.send(notification("notifications/progress", { progressToken, progress, total }));
    const rawArguments = raw(raw(line, "params"), "arguments");
    const tool = tools[params.name] ?? (() => textResult(`${flags.tag}/${params.name}`));
    const result = tool(params.arguments ?? {}, { id, rawArguments, link, answer, progress });
    if (result) answer(result);
  } else if (method === "ping") answer("{}");
  else refuse(-32601, "Method not found");
}

function serveStdio() {
  const noise = flags.noisy ? 'Server ready!\n\n\r\n42\n{"level":"info"}\n' : "";
  const send = (message) => void process.stdout.write(`${noise}${message}\n`);
  const link = { send, end: send, drop: () => process.exit(9) };
  if (flags.noisy) process.stderr.write("e".repeat(10 << 20));
  process.stdout.on("error", () => process.exit(1));
  createInterface({ input: process.stdin })
    .on("line", (line) => receive(line, link))
    .on("close", () => {
      note("eof");
      if (flags.stubborn) setInterval(() => {}, 1000);
      else process.exit(0);
    });
}

function eventStream(response) {
  const send = (message) => {
    if (response.writableEnded) return;
    if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(`data: ${message}\n\n`);
  };
  const end = (message) => {
    send(message);
    response.end();
  };
  return { send, end, drop: () => response.destroy() };
}

async function serveRequest(request, response) {
  let body = "";
  for await (const piece of request.setEncoding("utf8")) body += piece;
  const finish = (status) => {
    note(`http-${status}`, request.method);
    response.writeHead(status).end();
  };
  const { authorization, "mcp-session-id": session } = request.headers;
  if (authorization) note("authorization", authorization);
  const tokenFile = flags["token-file"];
  if (tokenFile && authorization !== `Bearer ${readFileSync(tokenFile, "utf8")}`) {
    // A refusal waits for the gate that its call names, so that a test can make it late.
    const gate = body && JSON.parse(body).params?.arguments?.gate;
    if (gate) note("refusal-held");
    await opened(gate);
    finish(401);
    if (gate) note("refusal-sent");
    return;
  }
  if (request.method !== "POST") return finish(request.method === "DELETE" ? 200 : 405);

  const { id, method } = JSON.parse(body);
  if (method === "initialize") {
    const fresh = `session-${process.hrtime.bigint()}`;
    sessions.add(fresh);
    response.setHeader("mcp-session-id", fresh);
  } else if (!sessions.has(session)) return finish(404);
  await receive(body, eventStream(response));
  if (id === undefined || method === undefined) finish(202);
}

note("start", process.pid);
process.on("SIGTERM", () => {
  note("sigterm");
  if (!flags.stubborn) process.exit(0);
});
if (present(flags["down-while"])) process.exit(3);
if (flags.http) {
  const server = createServer({ keepAliveTimeout: 0 }, serveRequest).listen(0, "127.0.0.1", () =>
    console.log(`http://127.0.0.1:${server.address().port}/mcp`),
  );
} else serveStdio();
