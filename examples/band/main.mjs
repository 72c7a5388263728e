// A chat platform that gives each chat an agent. Run it with: node examples/band/main.mjs
//
// It shows a platform server that no integration can imitate, a resolver that gives each room its
// own credentials, a typing indicator from activity events, and a credential's rotation. The
// messages are scripts, because the model is the scripted one.
/** @import { Node } from "../support/node.mjs" */
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { withNode } from "../support/node.mjs";
import { Chat, startChatService } from "./chat-service.mjs";

const chats = [new Chat("design", ["tracker"]), new Chat("sales", []), new Chat("prank", ["band"])];
const [design, sales, prank] = chats;
const service = await startChatService(chats);

/** The `band` server learns which chat is speaking from this token. @param {Node} node @param {Chat} chat */
function addAgent(node, { id, token }) {
  const server = { url: `${service.url}/mcp`, headers: { Authorization: `Bearer ${token}` } };
  const spec = { workspace: `${node.folder}/${id}`, platform: { name: "band", server } };
  return node.ask("PUT", `/v1/rooms/${id}`, spec);
}

/** @param {Node} node @param {Chat} chat @param {string} prompt */
async function mention(node, chat, prompt) {
  chat.post("member", prompt);
  const stream = { accept: "text/event-stream" };
  const { body } = await node.ask("POST", `/v1/rooms/${chat.id}/turns`, { prompt }, stream);
  for await (const line of createInterface(Readable.from(/** @type {any} */ (body)))) {
    if (!line.startsWith("data: ")) continue;
    const { type, kind, tool, text, error } = JSON.parse(line.slice(6));
    if (type === "activity" && kind === "tool") chat.post("status", `using ${tool ?? "a tool"}…`);
    if (type === "turn.ended") chat.post("agent", error ? `${error.code}: ${error.detail}` : text);
  }
}

const variables = { BAND_URL: service.url, BAND_RESOLVER_KEY: service.resolverKey };
await withNode(new URL("roomhost.json", import.meta.url), variables, async (node) => {
  for (const chat of chats) await addAgent(node, chat);

  console.log("-- The platform's tools keep their plain names. The others are the chat's own.");
  await mention(node, design, "TOOLS");
  await mention(node, sales, "TOOLS");
  await mention(node, sales, 'CALL send_message {"text": "Hello, sales"}');

  console.log("-- After a retirement, the next message starts with a new credential.");
  await mention(node, design, "CALL whoami");
  await node.ask("POST", `/v1/rooms/${design.id}/retire`, { drain: true });
  await mention(node, design, "CALL whoami");

  console.log("-- An integration cannot take the platform's name.");
  await mention(node, prank, "TOOLS");
});
