// What one turn's entries add up to. They may begin anywhere in it, as a page does.
/** @import { Entry, EntryOf, ToolCall } from "./types.js" */

/**
 * @typedef {object} ToolUse
 * @property {"tool"} type
 * @property {string} id
 * @property {ToolCall & { cut?: Record<string, number> }} [call]
 * @property {Asked} [approval]
 * @property {EntryOf<"tool.ended">} [ended]
 *
 * @typedef {{ type: "question", title?: string, closed?: EntryOf<"question.closed"> }} Asked
 * @typedef {EntryOf<"message" | "thinking" | "turn.steered" | "turn.resumed" | "notice">} Told
 * @typedef {(ToolUse | Asked | Told) & { seq: number }} Part
 */

export class Story {
  /** @type {EntryOf<"turn.queued"> | undefined} */
  queued;
  /** @type {EntryOf<"files.changed"> | undefined} */
  changed;
  /** @type {Part[]} */
  parts = [];
  /** Of the model's replies so far. */
  usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0, estimated: false };
  /** It has lost its agent, and has not yet resumed. */
  interrupted = false;
  lastSeq = 0;

  /** @type {Map<string, ToolUse>} */
  #tools = new Map();
  /** @type {Map<number, Asked>} */
  #questions = new Map();

  /** @param {Entry} entry */
  add(entry) {
    this.lastSeq = entry.seq;
    switch (entry.type) {
      case "turn.queued":
        return void (this.queued = entry);
      case "files.changed":
        return void (this.changed = entry);
      case "tool.started":
        return void (this.#tool(entry.id, entry.seq).call = entry);
      case "tool.ended":
        return void (this.#tool(entry.id, entry.seq).ended = entry);
      case "question.opened":
        return this.#opened(entry);
      case "question.closed":
        return void ((this.#questions.get(entry.id) ?? this.#question(entry)).closed = entry);
      case "usage":
        for (const key of /** @type {const} */ (["input", "output", "cacheRead", "cacheWrite", "cost"]))
          this.usage[key] += entry.usage[key];
        this.usage.estimated ||= Boolean(entry.estimated || entry.usage.estimated);
        return;
      case "turn.started":
        return void (this.interrupted = false);
      case "turn.resumed":
        this.interrupted = false;
        return void this.parts.push(entry);
      case "notice":
        this.interrupted ||= entry.code === "interrupted";
        return void this.parts.push(entry);
      case "message":
      case "thinking":
      case "turn.steered":
        this.parts.push(entry);
    }
  }

  /** @param {EntryOf<"question.opened">} entry */
  #opened(entry) {
    if (!entry.tool) return void (this.#question(entry).title = entry.title);
    const tool = this.#tool(entry.tool.id, entry.seq);
    // A question is whole, even where the tool's own entry is cut or has no name.
    tool.call = entry.tool;
    tool.approval = { type: "question" };
    this.#questions.set(entry.id, tool.approval);
  }

  /** @param {{ id: number, seq: number }} entry @returns {Asked} */
  #question({ id, seq }) {
    /** @type {Part} */
    const part = { type: "question", seq };
    this.parts.push(part);
    this.#questions.set(id, part);
    return part;
  }

  /** @param {string} id @param {number} seq @returns {ToolUse} */
  #tool(id, seq) {
    const known = this.#tools.get(id);
    if (known) return known;
    /** @type {Part} */
    const part = { type: "tool", id, seq };
    this.parts.push(part);
    this.#tools.set(id, part);
    return part;
  }
}
