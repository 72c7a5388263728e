// A stand-in for a chat platform, and for a ticket tracker that its chats can connect to.
//
//   /mcp       the platform's own tools, for the chat whose token is shown
//   /resolve   a chat's integrations, each with a new credential
//   /tracker   the tracker's tools, for the chat that was last given that credential
import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { listen, serveTools } from "../support/stand-in.mjs";

export class Chat {
  token = randomUUID();
  trackerKey = randomUUID();
  keysIssued = 0;

  /** @param {string} id @param {string[]} integrations The names that its members gave them. */
  constructor(id, integrations) {
    this.id = id;
    this.integrations = integrations;
  }

  /** @param {string} author @param {unknown} text */
  post(author, text) {
    console.log(`#${this.id} <${author}> ${text}`);
  }
}

/** @param {Chat} chat @param {string} origin */
function integrationsOf(chat, origin) {
  chat.trackerKey = randomUUID();
  chat.keysIssued++;
  const headers = { Authorization: `Bearer ${chat.trackerKey}` };
  const servers = chat.integrations.map((name) => [name, { url: `${origin}/tracker`, headers }]);
  return { mcpServers: Object.fromEntries(servers), expiresInMs: 3_600_000 };
}

/** @param {Chat[]} chats */
export async function startChatService(chats) {
  const resolverKey = randomUUID();
  /** @type {string} */
  const url = await listen(async (request, response) => {
    const shown = request.headers.authorization?.replace("Bearer ", "");
    if (request.url === "/resolve" && shown === resolverKey) {
      const { room } = /** @type {{ room: string }} */ (await json(request));
      const chat = chats.find(({ id }) => id === room);
      if (chat) return response.end(JSON.stringify(integrationsOf(chat, url)));
    }
    const speaker = chats.find(({ token }) => token === shown);
    if (request.url === "/mcp" && speaker)
      return serveTools(request, response, {
        send_message({ text }) {
          speaker.post("agent", text);
          return "sent";
        },
      });
    const holder = chats.find(({ trackerKey }) => trackerKey === shown);
    if (request.url === "/tracker" && holder)
      return serveTools(request, response, {
        whoami: () => `the tracker of #${holder.id}, with its key number ${holder.keysIssued}`,
      });
    response.writeHead(401).end();
  });
  return { url, resolverKey };
}
