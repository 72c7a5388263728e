// The room's recent turns as they stream, its open questions, and the box to write a prompt in.
/** @import { Span, Turn } from "./history.js" */
/** @import { Room } from "./room.js" */
/** @import { Status } from "./types.js" */
import { fill, form, h, keepingEnd, sync } from "./dom.js";
import { clipped, counted, duration } from "./format.js";
import { isOpen } from "./history.js";
import { questionCard } from "./question.js";
import { ErrorBanner, badge, button, cause, dot, emptyState, submitButton } from "./widgets.js";

/** Not every pointer counts its clicks, and a key may be pressed twice. */
const doubleClickMs = 500;

/** @param {string | Span} part */
function partView(part) {
  if (typeof part === "string") return h("p", { class: "text" }, clipped(part.trim()));
  const took = part.end !== undefined && h("small", {}, duration(part.end - part.start));
  return h("p", { class: "call", title: part.state }, dot(part.state), part.label, took);
}

/** What was streamed if all of it was heard, and otherwise the stored answer. @param {Turn} turn */
function partsOf({ parts, text, heardWhole }) {
  const calls = parts.filter((part) => typeof part !== "string");
  return !text || (heardWhole && calls.length < parts.length) ? parts : [...calls, text];
}

/** @param {Turn} turn */
function costOf({ usage }) {
  if (!usage || usage.input + usage.output === 0) return "";
  const tokens = counted(usage.input + usage.output, "token");
  return usage.cost > 0 ? `${tokens}, $${usage.cost.toFixed(4)}` : tokens;
}

/** Changes whenever the turn looks different, without copying its text. @param {Turn} turn */
const editionOf = ({ turn, status, prompt, parts }) =>
  [turn, status, !prompt, parts.map((p) => (typeof p === "string" ? p.length : p.state))].join();

/** @param {Turn} turn */
function turnView(turn) {
  return h(
    "article",
    { class: "turn", "aria-label": `Turn ${turn.turn}`, "aria-busy": String(isOpen(turn)) },
    h("header", {}, `Turn ${turn.turn}`, badge(turn.status), h("small", {}, costOf(turn))),
    turn.prompt && h("p", { class: "text prompt" }, clipped(turn.prompt)),
    ...partsOf(turn).map(partView),
    turn.error && cause(turn.error),
  );
}

export class Turns {
  #room;
  #errorBanner;
  /** Prompts go out one after another, to keep their order. */
  #sent = Promise.resolve();
  #cancelledAt = -Infinity;
  #unsent = h("div");
  #tooLate = h("div", { role: "alert" });
  #turns = h("div");
  #questions = h("div", { "aria-live": "polite" });
  #nothing = h("div");
  #log = h(
    "div",
    { class: "scroll", tabindex: 0 },
    this.#turns,
    this.#unsent,
    this.#tooLate,
    this.#questions,
    this.#nothing,
  );
  #send = submitButton("Send");
  #cancel = button("Cancel turn", () => this.#cancelTurn());
  prompt = h("textarea", {
    rows: 1,
    "aria-label": "Prompt",
    placeholder: "Prompt the agent",
    onkeydown: (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.#composer.requestSubmit();
    },
  });
  /** @type {HTMLFormElement} */
  #composer = form("composer", () => this.#submit(), this.prompt, this.#cancel, this.#send);

  /** @param {Room} room */
  constructor(room) {
    this.#room = room;
    this.#errorBanner = new ErrorBanner(room);
    this.element = h("div", { class: "turns" }, this.#log, this.#errorBanner.element, this.#composer);
  }

  /** @param {Status} status */
  draw(status) {
    const { turns, openQuestions } = this.#room.history;
    const agentless = status.agent === null;
    this.#composer.hidden = agentless;
    this.#cancel.hidden = !turns.some(isOpen);
    keepingEnd(this.#log, () => {
      sync(this.#turns, turns, turnView, editionOf);
      sync(this.#questions, openQuestions, (each) =>
        questionCard(this.#room, each, (inTime) => this.#answered(inTime)),
      );
      sync(this.#nothing, turns.length + this.#unsent.childElementCount > 0 ? [] : [agentless], (none) =>
        none
          ? emptyState("This room has no agent", "It lends its tools to MCP clients and the API.")
          : emptyState("No turns yet", "Enter sends a prompt, and Shift+Enter adds a line."),
      );
    });
  }

  #submit() {
    const text = this.prompt.value;
    if (!text.trim()) return;
    this.prompt.value = "";
    const sending = h(
      "article",
      { class: "turn" },
      h("header", {}, badge("sending")),
      h("p", { class: "text prompt" }, clipped(text)),
    );
    this.#unsent.append(sending);
    fill(this.#tooLate);
    this.#log.scrollTop = this.#log.scrollHeight;
    this.#sent = this.#sent.then(async () => {
      if (!(await this.#errorBanner.watch(() => this.#room.prompt(text))))
        this.prompt.value = [this.prompt.value, text].filter(Boolean).join("\n");
      sending.remove();
    });
  }

  /** @param {boolean} inTime */
  #answered(inTime) {
    if (inTime) return fill(this.#tooLate);
    const notice = h(
      "div",
      { class: "notice row", "data-tone": "busy" },
      h(
        "p",
        {},
        h("strong", {}, "Already answered"),
        "Your answer was not used: another came first, or the time ran out.",
      ),
      button("OK", () => fill(this.#tooLate), "plain"),
    );
    fill(this.#tooLate, notice);
    notice.scrollIntoView({ block: "nearest" });
  }

  #cancelTurn() {
    if (performance.now() - this.#cancelledAt < doubleClickMs) return;
    this.#cancelledAt = performance.now();
    const open = this.#room.history.turns.find(isOpen);
    if (open) this.#errorBanner.watch(() => this.#room.post(`turns/${open.turn}/cancel`));
    this.prompt.focus();
  }
}
