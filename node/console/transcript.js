// The agent's own transcript, which is read on request.
/** @import { Room } from "./room.js" */
import { blockViews } from "./content.js";
import { fill, h } from "./dom.js";
import { counted } from "./format.js";
import { ErrorBanner, button, emptyState } from "./widgets.js";

const mostMessages = 200;

/** @param {{ role?: string, toolName?: string, content?: unknown }} message */
function messageView({ role, toolName, content }) {
  const blocks = Array.isArray(content) ? content : [{ text: String(content ?? "") }];
  const author = h("header", {}, String(toolName ?? role));
  return h("article", { class: "turn" }, author, ...blockViews(blocks));
}

export class Transcript {
  #room;
  #errorBanner;
  #incarnation = 0;
  #messages = h("div", { class: "scroll", tabindex: 0 });

  /** @param {Room} room */
  constructor(room) {
    this.#room = room;
    this.#errorBanner = new ErrorBanner(room);
    this.element = h("div", {}, this.#errorBanner.element, this.#messages);
  }

  /** Reading would start an idle room, so that waits to be asked for. */
  shown() {
    this.#incarnation = this.#room.incarnation;
    if (this.#room.isLive) this.#load();
    else this.#offer("The agent gives its transcript only while it runs", "Start it and read");
  }

  draw() {
    if (this.#incarnation !== this.#room.incarnation) this.shown();
  }

  /** @param {string} title @param {string} action */
  #offer(title, action) {
    fill(this.#messages, emptyState(title, button(action, () => this.#load())));
  }

  async #load() {
    const { api, path, signal } = this.#room;
    fill(this.#messages, emptyState("Loading…"));
    const read = await this.#errorBanner.watch(async () => {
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
    if (!read) this.#offer("The transcript could not be read", "Try again");
  }
}
