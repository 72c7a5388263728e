// Text that grows. Earlier lines are left alone, so a long answer costs no more to extend than a short one.
/** @import { Draft } from "./journal.js" */
import { h } from "./dom.js";
import { longestText } from "./format.js";

const blockLength = 2000;

export class DraftView {
  #text = h("div", { class: "text" });
  #tail = this.#beginBlock("");
  #shown = 0;

  /** @param {Draft} draft */
  constructor({ kind }) {
    this.#text.classList.toggle("thought", kind === "thinking");
    this.element = h("div", { class: "part" }, kind === "thinking" && h("small", {}, "Thinking"), this.#text);
  }

  /** @param {Draft} draft */
  update({ text }) {
    const end = Math.min(text.length, longestText);
    if (end === this.#shown) return;
    const more = text.slice(this.#shown, end);
    this.#shown = end;
    this.#tail.appendData(this.#text.firstChild?.textContent ? more : more.trimStart());
    const lineEnd = this.#tail.length > blockLength ? this.#tail.data.lastIndexOf("\n") + 1 : 0;
    if (lineEnd === 0) return;
    const rest = this.#tail.data.slice(lineEnd);
    this.#tail.deleteData(lineEnd, rest.length);
    this.#tail = this.#beginBlock(rest);
  }

  /** @param {string} text */
  #beginBlock(text) {
    const node = new Text(text);
    this.#text.append(h("p", {}, node));
    return node;
  }
}
