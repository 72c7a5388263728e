// What a sealed room reaches: a provider in Anthropic's format, and a source of bytes.
import { createServer } from "node:http";

/** @param {string} type @param {object} [more] */
const event = (type, more) => `event: ${type}\ndata: ${JSON.stringify({ type, ...more })}\n\n`;

const opening =
  event("message_start", { message: { role: "assistant", content: [], usage: { input_tokens: 10, output_tokens: 1 } } }) +
  event("content_block_start", { index: 0, content_block: { type: "text", text: "" } });
const words = event("content_block_delta", { index: 0, delta: { type: "text_delta", text: "a few words ".repeat(8) } });
const closing =
  event("content_block_stop", { index: 0 }) +
  event("message_delta", { delta: { stop_reason: "end_turn" }, usage: { output_tokens: 24 } }) +
  event("message_stop");
const block = Buffer.alloc(1024 * 1024, "a");

createServer((request, response) => {
  if (request.method === "GET") {
    let left = Number(request.url?.slice(1));
    const fill = () => {
      while (left-- > 0) if (!response.write(block)) return;
      response.end();
    };
    response.writeHead(200, { "content-length": left * block.length }).on("drain", fill);
    return fill();
  }
  let isEndless = false;
  request.on("data", (piece) => (isEndless ||= piece.includes("endless")));
  request.on("end", () => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (!isEndless) return void response.end(opening + words + closing);
    response.write(opening);
    const pace = setInterval(() => response.write(words), 50);
    response.on("close", () => clearInterval(pace));
  });
}).listen(Number(process.argv[2]), "127.0.0.1");
