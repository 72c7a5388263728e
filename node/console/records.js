// Two things that are read on request: the agent's own transcript, and the room's spec.
/** @import { Room } from "./room.js" */
import { blockView, jsonView } from "./content.js";
import { fill, h } from "./dom.js";
import { counted } from "./format.js";
import { Complaint, button, emptyState } from "./widgets.js";

const mostMessages = 200;

/** @param {{ role?: string, toolName?: string, content?: unknown }} message */
function messageView({ role, toolName, content }) {
  const blocks = Array.isArray(content) ? content : [{ text: String(content ?? "") }];
  const author = h("header", {}, String(toolName ?? role));
  return h("article", { class: "turn" }, author, ...blocks.map(blockView));
}

export class Transcript {
  #room;
  #complaint = new Complaint();
  #messages = h("div", { class: "scroll", tabindex: 0 });
  element = h("div", {}, this.#complaint.element, this.#messages);

  /** @param {Room} room */
  constructor(room) {
    this.#room = room;
  }

  /** Reading would start an idle room, so that waits to be asked for. */
  shown() {
    if (this.#room.status?.state === "live") return void this.#load();
    const start = button("Start it and read", () => this.#load());
    fill(this.#messages, emptyState("The agent gives its transcript only while it runs", start));
  }

  #load() {
    const { api, path, signal } = this.#room;
    return this.#complaint.watch(async () => {
      const { messages } = await api.get(`${path}/messages`, signal);
      const earlier = messages.length - mostMessages;
      fill(
        this.#messages,
        messages.length === 0 && emptyState("Nothing has been said"),
        earlier > 0 && h("small", {}, `${counted(earlier, "earlier message")} not shown`),
        ...messages.slice(-mostMessages).map(messageView),
      );
      this.#messages.scrollTop = this.#messages.scrollHeight;
    });
  }
}

export class Spec {
  #room;
  #complaint = new Complaint();
  #text = h("div", { class: "scroll stack", tabindex: 0 });
  element = h("div", {}, this.#complaint.element, this.#text);

  /** @param {Room} room */
  constructor(room) {
    this.#room = room;
  }

  shown() {
    const { api, path, signal } = this.#room;
    this.#complaint.watch(async () => {
      const response = await api.send("GET", `${path}/spec`, { signal });
      const note = "Secrets are masked. What is not set here comes from the node's config.";
      fill(this.#text, h("small", {}, note), jsonView(await response.text()));
    });
  }
}
