// One turn: its prompt, all that was said and done in it, and how it ended.
/** @import { View } from "./dom.js" */
/** @import { Turn } from "./journal.js" */
/** @import { Room } from "./room.js" */
/** @import { Asked, Part, Told } from "./story.js" */
/** @import { EntryOf, Usage } from "./types.js" */
import { changesView } from "./changes.js";
import { askToFork, askToRewind } from "./checkpoint-dialogs.js";
import { cutNote, jsonView } from "./content.js";
import { fill, h, sync, syncViews } from "./dom.js";
import { DraftView } from "./draft-view.js";
import { clipped, counted, dollars, moment, tokensOf } from "./format.js";
import { isOpen } from "./outcomes.js";
import { ToolView } from "./tool-view.js";
import { badge, cause, smallButton } from "./widgets.js";

/** @param {string} text @param {string} [className] */
const textView = (text, className = "") => h("p", { class: `text ${className}` }, clipped(text));

/** @param {string} word @param {string} [text] */
const remark = (word, text = "") => h("p", { class: "text remark" }, badge(word), " ", clipped(text));

/** @param {Told} entry */
function toldViews(entry) {
  switch (entry.type) {
    case "turn.steered":
      return [h("small", {}, "Steered"), textView(entry.prompt, "prompt"), cutNote(entry.cut?.prompt)];
    case "turn.resumed":
      return [remark("resumed", `in generation ${entry.generation}`)];
    case "notice":
      return [remark(entry.code, entry.detail), cutNote(entry.cut?.detail)];
    default:
      return [
        entry.type === "thinking" && h("small", {}, "Thinking"),
        textView(entry.text.trim(), entry.type === "thinking" ? "thought" : ""),
        cutNote(entry.cut?.text),
        entry.partial && h("small", {}, "The agent was cut off here."),
      ];
  }
}

/** An open one has a card of its own. @param {Asked} asked */
function askedViews({ title = "An earlier question", closed }) {
  if (!closed) return [];
  const { outcome, value, reason } = closed;
  const answer = typeof value === "string" ? value : JSON.stringify(value);
  return [remark(outcome, [title, answer, reason].filter(Boolean).join("\n"))];
}

/** @param {Part} part @returns {View<any>} */
function partView(part) {
  if (part.type === "tool") return new ToolView();
  const content = part.type === "question" ? askedViews(part) : toldViews(part);
  return { element: h("div", { class: "part" }, ...content) };
}

/** A tool keeps its view when a page brings its start. @param {Part} part */
function partKey(part) {
  if (part.type === "tool") return `tool ${part.id}`;
  return `${part.type} ${part.seq} ${part.type === "question" && !part.closed}`;
}

/** @param {Usage | undefined} usage */
function costOf(usage) {
  if (!usage || tokensOf(usage) === 0) return "";
  const cost = usage.cost > 0 ? `, ${dollars(usage.cost)}` : "";
  return counted(tokensOf(usage), "token") + cost + (usage.estimated ? " (estimated)" : "");
}

/** @param {Turn} turn */
function openingOf({ outcome, story }) {
  const queued = story?.queued;
  const { prompt, metadata } = queued ?? outcome;
  const images = queued?.images?.map(({ mimeType, size }) => `${mimeType}, ${counted(size, "byte")}`);
  return h(
    "div",
    { class: "part" },
    prompt && textView(prompt, "prompt"),
    cutNote(queued?.cut?.prompt),
    ...(images ?? []).map((image) => h("small", {}, `An image: ${image}`)),
    metadata && h("details", {}, h("summary", {}, "Metadata"), jsonView(JSON.stringify(metadata))),
    story && !queued && h("small", {}, "The start of this turn is not shown."),
  );
}

/** The outcome's text stands in for messages that are not held. @param {Turn} turn */
function endingOf({ outcome: { text, error }, story, drafts }) {
  const said = drafts.length > 0 || story?.parts.some(({ type }) => type === "message");
  return [!said && text && textView(text.trim()), error && cause(error)];
}

/** A notice that belongs to no turn. @param {EntryOf<"notice">} entry */
export function noticeOfRoom(entry) {
  const time = h("small", { class: "when" }, moment(Date.parse(entry.time)));
  const header = h("header", {}, "Outside a turn", time);
  return h("article", { class: "turn", "aria-label": "Outside a turn" }, header, ...toldViews(entry));
}

export class TurnView {
  #state = h("span");
  #cost = h("small");
  #time = h("small", { class: "when" });
  #opening = h("div", { class: "parts" });
  #parts = h("div", { class: "parts" });
  #drafts = h("div", { class: "parts" });
  #ending = h("div", { class: "part" });
  #changes = h("div", { class: "parts" });
  #room;
  #cancel;
  #checkpoint;
  /** What was last drawn. @type {unknown[]} */
  #drawn = [];

  /** @param {Room} room @param {number} number @param {() => void} cancel @param {(id: string) => void} forked */
  constructor(room, number, cancel, forked) {
    this.#room = room;
    this.#cancel = smallButton("Cancel", `Cancel turn ${number}`, cancel);
    this.#checkpoint = h(
      "span",
      {},
      smallButton("Rewind", `Rewind to turn ${number}`, () => askToRewind(room, number)),
      smallButton("Fork", `Fork at turn ${number}`, () => askToFork(room, number, forked)),
    );
    const header = h("header", {}, `Turn ${number}`, this.#state, this.#cost, this.#time);
    const attributes = { class: "turn", "aria-label": `Turn ${number}` };
    const body = [this.#opening, this.#parts, this.#drafts, this.#ending, this.#changes];
    this.element = h("article", attributes, header, ...body);
  }

  /** @param {Turn} turn */
  update(turn) {
    const { outcome, story, drafts } = turn;
    syncViews(this.#drafts, drafts, (draft) => new DraftView(draft), ({ serial }) => String(serial));
    const checkpoints = Boolean(this.#room.status?.checkpoints);
    const edition = [outcome, story, story?.lastSeq, drafts.length, checkpoints];
    if (edition.every((each, i) => each === this.#drawn[i])) return;
    this.#drawn = edition;
    this.#drawHeader(turn, checkpoints);
    const opened = () => [!story?.queued, !story, !outcome.prompt].join();
    sync(this.#opening, [turn], openingOf, opened);
    syncViews(this.#parts, story?.parts ?? [], partView, partKey);
    fill(this.#ending, ...endingOf(turn));
    const changed = story?.changed ? [story.changed] : [];
    sync(this.#changes, changed, (entry) => changesView(this.#room, entry), ({ seq }) => `${seq} ${checkpoints}`);
  }

  /** @param {Turn} turn @param {boolean} checkpoints */
  #drawHeader({ outcome, story }, checkpoints) {
    const open = isOpen(outcome);
    const state = open && story?.interrupted ? "interrupted" : outcome.status;
    const queuedAt = story?.queued?.time ?? outcome.queuedAt;
    this.element.ariaBusy = String(open);
    sync(this.#state, [state], badge);
    fill(this.#cost, costOf(open ? story?.queued && story.usage : outcome.usage));
    fill(this.#time, queuedAt && moment(Date.parse(queuedAt)));
    if (state !== "queued") this.#cancel.remove();
    else if (!this.#cancel.parentNode) this.#time.before(this.#cancel);
    if (open || !checkpoints) this.#checkpoint.remove();
    else if (!this.#checkpoint.parentNode) this.#time.before(this.#checkpoint);
  }
}
