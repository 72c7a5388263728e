// node echo-http.mjs PORT. Like a server made with the SDK, it has sessions, each with an event
// stream that stays open.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { answer } from "./echo.mjs";

createServer((request, response) => {
  if (request.method === "GET")
    return response.writeHead(200, { "Content-Type": "text/event-stream" }).flushHeaders();
  let body = "";
  request.setEncoding("utf8").on("data", (piece) => (body += piece));
  request.on("end", () => {
    const message = JSON.parse(body || "{}");
    if (message.method === "initialize") response.setHeader("Mcp-Session-Id", randomUUID());
    else if (!request.headers["mcp-session-id"]) return response.writeHead(400).end();
    const text = answer(message);
    response.statusCode = text ? 200 : 202;
    response.setHeader("Content-Type", "application/json").end(text);
  });
}).listen(Number(process.argv[2]), "127.0.0.1");
