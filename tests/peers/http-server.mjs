// An HTTP server that behaves as each request tells it to, and reports what it sees on descriptor
// 3. It runs under loopback.mjs, with TLS when it is given a certificate and a key.
//
//   /mcp             Streamable HTTP. The query sets its manners; see `streamable`.
//   /sse, /messages  HTTP+SSE.
//   /reply, /raw     Answer with what the query holds.
import { once } from "node:events";
import { readFileSync, writeSync } from "node:fs";
import http from "node:http";
import https from "node:https";

const report = (event) => writeSync(3, `${JSON.stringify(event)}\n`);
const sessions = new Set();
const responsesToReplay = new Map();
let sessionCount = 0;
let socketCount = 0;
/** The open GET stream of either transport. */
let listener;

const response = (id, result) => JSON.stringify({ jsonrpc: "2.0", result, id });
const notification = (params) => JSON.stringify({ jsonrpc: "2.0", method: "note", params });
const reply = (res, status, body = "", type = "application/json") =>
  res.writeHead(status, { "content-type": type }).end(body);

function openStream(res) {
  res.writeHead(200, { "content-type": "text/event-stream; charset=utf-8" }).flushHeaders();
  return res;
}

function answer(res, text, sse) {
  if (res === listener) res.write(`data: ${text}\n\n`);
  else if (sse) openStream(res).end(`event: message\ndata: ${text}\n\n`);
  else reply(res, 200, text);
}

/** Writes `count` times, and says when the client first holds it back. */
async function pour(res, text, count) {
  let written = 0;
  const watch = setInterval(() => report({ event: "stalled", written }), 300).unref();
  for (; written < count && !res.destroyed; written += 1) {
    if (!res.write(text)) await once(res, "drain");
    watch.refresh();
  }
  clearInterval(watch);
}

/** By JSON-RPC method. Over HTTP+SSE, `res` is the listener. */
const methods = {
  echo: (res, id, params) => answer(res, response(id, params), params.sse),
  sized(res, id, { bytes, sse }) {
    answer(res, response(id, "x".repeat(bytes - response(id, "").length)), sse);
  },
  reply: (res, id, { status, body, type }) => reply(res, status, body.replace("$ID", id), type),
  hang: (res, id, { sse }) => sse && openStream(res),
  drop(res, id, { after }) {
    if (after) res.socket.end(after);
    else res.socket.destroy();
  },
  linger: (res, id) => openStream(res).write(`data: ${response(id, {})}\n\n`),
  prime(res, id, { replay }) {
    if (replay) responsesToReplay.set(`event-${id}`, response(id, { replayed: true }));
    openStream(res).end(`id: event-${id}\nretry: 10\ndata:\n\n`);
  },
  async endless(res, id, { mebibytes, sse }) {
    if (sse) openStream(res).write("data: ");
    res.write('{"result":"');
    await pour(res, "x".repeat(1 << 20), mebibytes);
    res.end(sse ? '"}\n\n' : '"}');
  },
  async flood(res, id, { count }) {
    await pour(openStream(res), `data: ${notification("x".repeat(1 << 16))}\n\n`, count);
    res.end(`data: ${response(id, {})}\n\n`);
  },
  notify(res, id, { eventId }) {
    listener.write(`id: ${eventId}\ndata: ${notification(eventId)}\n\n`);
    answer(res, response(id, {}));
  },
  reset(res, id, { forget, hangUp }) {
    if (forget) sessions.clear();
    if (hangUp) listener.end();
    answer(res, response(id, {}));
  },
};

function listen(req, res, manner) {
  const replay = responsesToReplay.get(req.headers["last-event-id"]);
  if (replay) openStream(res).end(`data: ${replay}\n\n`);
  else if (manner === "open") listener = openStream(res);
  else if (manner === "empty") openStream(res).end();
  else reply(res, Number(manner ?? 405));
}

/** The query may give a status for `initialize`, `get` or `expired`, or say what is to `hang`. */
function streamable(req, res, query, message) {
  const { id, method, params } = message;
  if (query.getAll("hang").includes(method ?? req.method)) return;
  if (method === "initialize") {
    if (query.has("initialize")) return reply(res, Number(query.get("initialize")));
    sessions.add(`s${(sessionCount += 1)}`);
    if (!query.has("stateless")) res.setHeader("mcp-session-id", `s${sessionCount}`);
    return answer(res, response(id, { protocolVersion: "2025-11-25" }));
  }
  if (!query.has("stateless") && !sessions.has(req.headers["mcp-session-id"])) {
    const error = { code: -32000, message: "No valid session ID" };
    return reply(res, Number(query.get("expired") ?? 404), JSON.stringify({ error, id }));
  }
  if (req.method === "GET") return listen(req, res, query.get("get"));
  if (id !== undefined) return methods[method](res, id, params);
  // Slowly, so that whatever does not wait for it is seen first.
  const delay = method === "notifications/initialized" ? 30 : 0;
  setTimeout(() => {
    report({ event: "accepted", rpc: method });
    reply(res, 202);
  }, delay);
}

const routes = {
  "/mcp": streamable,
  "/sse"(req, res, query) {
    listener = openStream(res);
    if (query.has("silent")) return;
    const endpoint = query.get("endpoint") ?? "messages?session=1";
    res.write(`: hello\r\n\r\ndata: ${endpoint}\r\nevent: endpoint\r\n\r\n`);
  },
  "/messages"(req, res, query, { id, method, params }) {
    if (method === "reply") return methods.reply(res, id, params);
    if (method === "stall") return;
    reply(res, 202, "Accepted", "text/plain");
    if (id !== undefined) methods[method](listener, id, params);
  },
  "/reply"(req, res, query) {
    if (query.has("hang")) return;
    for (const name of ["location", "keep-alive"])
      if (query.has(name)) res.setHeader(name, query.get(name));
    if (query.has("close")) res.on("finish", () => req.socket.end());
    const body = (query.get("body") ?? "").padEnd(Number(query.get("bytes")));
    reply(res, Number(query.get("status") ?? 200), body);
  },
  "/raw": (req, res, query) => req.socket.end(query.get("text").padEnd(Number(query.get("bytes")), "x")),
};

async function serve(req, res) {
  const { pathname, searchParams } = new URL(req.url, "http://peer");
  if (searchParams.has("unread")) {
    res.on("finish", () => req.socket.destroy());
    return res.writeHead(413, { connection: "close" }).end();
  }
  let body = "";
  req.setEncoding("utf8").on("data", (piece) => (body += piece));
  await new Promise((resolve) => req.on("end", resolve));
  const message = body.startsWith("{") ? JSON.parse(body) : {};
  const { method, url, headers, socket } = req;
  const seen = { method, url, headers, socket: socket.serial, sni: socket.servername };
  report({ event: "request", ...seen, rpc: message.method, body: body.slice(0, 1000) });
  res.on("close", () => res.writableEnded || report({ event: "abandoned", rpc: message.method }));
  if (routes[pathname]) routes[pathname](req, res, searchParams, message);
  else reply(res, 404, `<pre>Cannot ${method} ${pathname}</pre>`, "text/html");
}

const [cert, key] = process.argv.slice(2).map((path) => readFileSync(path));
const server = cert ? https.createServer({ cert, key }, serve) : http.createServer(serve);
server.keepAliveTimeout = 0;
server.on(cert ? "secureConnection" : "connection", (socket) => {
  socket.serial = socketCount += 1;
  socket.on("close", () => report({ event: "closed", socket: socket.serial }));
});
server.listen();
