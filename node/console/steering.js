// The box that gives the running turn more words.
/** @import { Turn } from "./journal.js" */
/** @import { Room } from "./room.js" */
import { form, h, sync } from "./dom.js";
import { clipped } from "./format.js";
import { ErrorBanner, messageField, submitButton } from "./widgets.js";

/** The steers that the model got, or never will. @param {Turn} turn */
const settledIn = ({ story }) =>
  story?.parts.filter(
    (part) => part.type === "turn.steered" || (part.type === "notice" && part.code === "steer_dropped"),
  ) ?? [];

export class Steering {
  #room;
  #errorBanner;
  /** @type {Turn | undefined} */
  #running;
  /** Words that were begun for one turn never go to the next. */
  #target = 0;
  /** Accepted, but not yet in the journal. @type {{ turn: number, after: number, text: string }[]} */
  #held = [];
  #heldViews = h("div", { class: "held", role: "status" });
  #field = messageField("Steer", "");
  #form = form("composer", () => this.#submit(), this.#field, submitButton("Steer", ""));

  /** @param {Room} room */
  constructor(room) {
    this.#room = room;
    this.#errorBanner = new ErrorBanner(room);
    this.#field.addEventListener("input", () => this.draw(this.#running));
    const parts = [this.#heldViews, this.#errorBanner.element, this.#form];
    this.element = h("div", { class: "steering", hidden: true }, ...parts);
  }

  /** @param {Turn | undefined} running */
  draw(running) {
    this.#running = running;
    if (!this.#field.value) this.#target = running?.outcome.turn ?? 0;
    this.element.hidden = this.#target === 0;
    this.#field.placeholder = `Steer turn ${this.#target} at its next step`;
    // The model gets them in order, so each entry settles the oldest that was sent before it.
    this.#held = this.#held.filter(({ turn }) => turn === running?.outcome.turn);
    for (const { seq } of running && this.#held.length > 0 ? settledIn(running) : []) {
      if (!(seq > this.#held[0]?.after)) continue;
      this.#held = this.#held.slice(1).map((steer) => ({ ...steer, after: Math.max(steer.after, seq) }));
    }
    sync(this.#heldViews, this.#held, ({ text }) =>
      h("p", { class: "detail" }, h("small", {}, "Waits for the next step: "), clipped(text, 200)),
    );
  }

  async #submit() {
    const text = this.#field.value;
    if (!text.trim()) return;
    const steer = { turn: this.#target, after: this.#running?.story?.lastSeq ?? 0, text };
    const send = () => this.#room.post(`turns/${steer.turn}/steer`, { prompt: text });
    if (!(await this.#errorBanner.watch(send))) return;
    if (this.#field.value.startsWith(text)) this.#field.value = this.#field.value.slice(text.length);
    this.#held.push(steer);
    this.draw(this.#running);
  }
}
