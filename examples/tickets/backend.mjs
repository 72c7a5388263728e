// A ticket desk on roomhost. It makes a room for each ticket, gives the page a token for that room, and files
// a report when the node's webhook says that a turn has ended. The page talks to the node by itself.
/** @import { IncomingMessage } from "node:http" */
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Roomhost, RoomhostError, WebhookVerificationError, verifyWebhook } from "@roomhost/client";

/** @param {string} name */
function setting(name) {
  const value = process.env[name];
  if (!value) throw new Error(`set ${name}`);
  return value;
}

const site = new URL(setting("TICKETS_URL"));
const nodeUrl = setting("ROOMHOST_URL");
const repository = { url: setting("REPOSITORY") };
const secret = setting("WEBHOOK_SECRET");
const workspaces = process.env.WORKSPACES ?? "workspaces";
const reports = process.env.REPORTS ?? "reports";
const host = new Roomhost({ url: nodeUrl, token: setting("ROOMHOST_TOKEN") });

class Refusal extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @param {string} ticket @param {number | string} turn */
const reportFile = (ticket, turn) => join(reports, `${ticket}.${turn}.json`);

/** @param {IncomingMessage} request */
async function bodyOf(request) {
  let body = "";
  for await (const text of request.setEncoding("utf8"))
    if ((body += text).length > 2_000_000) throw new Refusal(413, "the request is too large");
  return body;
}

/** @param {URLSearchParams} form */
async function openTicket(form) {
  const [title, description] = [form.get("title")?.trim(), form.get("description") ?? ""];
  if (!title || title.length > 200) throw new Refusal(400, "a ticket needs a title of up to 200 characters");
  const ticket = `ticket-${randomUUID()}`;
  const room = host.room(ticket);
  await room.put({ workspace: `${workspaces}/${ticket}`, repository, labels: { app: "tickets" } });
  await room.prompt(`${title}\n\n${description}`, { metadata: { title } });
  return { ticket };
}

/** Here, whoever has a ticket's id may work on it. Check your signed-in user instead. @param {string} ticket */
async function tokenFor(ticket) {
  const room = host.room(ticket);
  const made = await room.createToken({ scopes: ["read", "prompt", "answer"], expiresInMs: 15 * 60_000 });
  return { nodeUrl, ...made };
}

/** The node sends a webhook again until it gets a 2xx, and perhaps after. @param {IncomingMessage} request */
async function fileReport(request) {
  const { data } = verifyWebhook(secret, await bodyOf(request), request.headers);
  if (data.type !== "turn.ended" || data.erased || data.labels.app !== "tickets") return null;
  const file = reportFile(data.room, data.turn);
  if (existsSync(file)) return null;

  const turn = host.room(data.room).turn(data.turn);
  const diff = await turn.diff().catch((error) => {
    // The turn never started, or its diff is too large. Failing here would only hold up the room's later webhooks.
    if (["not_found", "unsupported", "limit_exceeded"].includes(error.code)) return null;
    throw error;
  });
  const report = { status: data.status, summary: data.text, cost: data.usage.cost, diff };
  const draft = `${file}.${randomUUID()}`;
  await writeFile(draft, JSON.stringify(report));
  await rename(draft, file);
  console.log(`${report.status} for $${report.cost.toFixed(2)}: ${file}`);
  return null;
}

/** Null until the webhook has come. @param {string} file */
async function readReport(file) {
  return existsSync(file) ? JSON.parse(await readFile(file, "utf8")) : null;
}

/** @param {IncomingMessage} request */
async function answer(request) {
  const route = `${request.method} ${request.url}`;
  if (route === "POST /webhook") return fileReport(request);
  if (request.method === "POST" && request.headers.origin !== site.origin)
    throw new Refusal(403, `only the page at ${site.origin} may ask that`);
  if (route === "POST /tickets") return openTicket(new URLSearchParams(await bodyOf(request)));
  const token = /^POST \/(ticket-[\w-]{36})\/token$/.exec(route);
  if (token) return tokenFor(token[1]);
  const report = /^GET \/(ticket-[\w-]{36})\/reports\/(\d+)$/.exec(route);
  if (report) return readReport(reportFile(report[1], report[2]));
  throw new Refusal(404, "there is no such page");
}

/** @param {string} name */
const inPage = (name) => new URL(`page/${name}`, import.meta.url);
const client = createRequire(import.meta.url).resolve("@roomhost/client/browser");
const files = new Map([
  ["/", { type: "text/html", path: inPage("index.html") }],
  ["/style.css", { type: "text/css", path: inPage("style.css") }],
  ["/main.js", { type: "text/javascript", path: inPage("main.js") }],
  ["/views.js", { type: "text/javascript", path: inPage("views.js") }],
  ["/client.js", { type: "text/javascript", path: client }],
]);

await mkdir(reports, { recursive: true });
createServer(async (request, response) => {
  /** @param {number} status @param {string} type @param {string | Buffer} body */
  const send = (status, type, body) =>
    response.writeHead(status, { "content-type": `${type}; charset=utf-8` }).end(body);
  response.setHeader("content-security-policy", "frame-ancestors 'none'");
  try {
    const file = files.get(request.url ?? "");
    if (file) send(200, file.type, await readFile(file.path));
    else send(200, "application/json", JSON.stringify(await answer(request)));
  } catch (error) {
    if (error instanceof Refusal) return send(error.status, "text/plain", error.message);
    if (error instanceof WebhookVerificationError) return send(401, "text/plain", error.message);
    if (error instanceof RoomhostError) return send(error.status ?? 503, "text/plain", error.message);
    console.error(error);
    send(500, "text/plain", "the backend failed; see its log");
  }
}).listen(Number(site.port), site.hostname, () => console.log(`Tickets are at ${site}`));
