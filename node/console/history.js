// What one room's events add up to: its generations, turns and calls, and the open questions.
/** @import { Outcome, Problem, Question, RoomEvent } from "./types.js" */
import { counted } from "./format.js";

/**
 * @typedef {object} Span Something that took time, or with equal ends a moment.
 * @property {number} serial
 * @property {"generation" | "turn" | "call" | "note"} kind
 * @property {string} label
 * @property {number} depth
 * @property {number} start
 * @property {number} [end]
 * @property {string} state
 * @property {{ state: string, start: number }[]} phases A generation's states, in order.
 * @property {Problem[]} errors
 *
 * @typedef {Outcome & { prompt?: string, parts: (string | Span)[], heardWhole: boolean }} Turn
 */

const keptSpans = 300;
export const keptTurns = 50;
const keptErrors = 3;

/** @param {{ status: string }} turn */
export const isOpen = ({ status }) => status === "queued" || status === "running";

export class History {
  /** In the order in which they began. @type {Span[]} */
  spans = [];
  /** @type {Map<number, Span>} */
  pendingCalls = new Map();
  /** @type {Map<number, Question>} */
  questions = new Map();
  /** As a turn's own stream showed them, which may be before or after the room's. @type {Map<number, Question>} */
  questionsInFull = new Map();
  /** By server. A start that fails for want of a sign-in leaves no server in the status. @type {Map<string, string>} */
  signIns = new Map();
  /** @type {Map<number, Turn>} */
  #turns = new Map();
  /** @type {Span | undefined} */
  #turnSpan;
  /** A start gets its number only once it has the workspace. @type {{ span: Span, number: number, numbered: boolean } | undefined} */
  #life;
  #serial = 0;
  #waiting = false;

  get turns() {
    return [...this.#turns.values()].sort((a, b) => a.turn - b.turn);
  }

  get openQuestions() {
    return [...this.questions].map(([id, question]) => this.questionsInFull.get(id) ?? question);
  }

  /** The turn with that number, which is made if it is new. @param {number} number */
  turn(number) {
    const fresh = { turn: number, status: "queued", parts: [], heardWhole: false };
    /** @type {Turn} */
    const turn = this.#turns.get(number) ?? fresh;
    this.#turns.set(number, turn);
    if (this.#turns.size > keptTurns) this.#turns.delete(Math.min(...this.#turns.keys()));
    return turn;
  }

  /** The store and the events may come in any order, so an ending is never undone. @param {Outcome} outcome */
  record({ turn: number, status, text, usage, error }) {
    const turn = this.turn(number);
    if (isOpen(turn) && status !== "queued") Object.assign(turn, { status, text, usage, error });
    return turn;
  }

  /** @param {RoomEvent} event */
  apply(event) {
    const time = Date.parse(event.time);
    if (event.type === "missed") return this.#missed(event.count, time);
    this.#trackGeneration(event, time);
    switch (event.type) {
      case "room.state":
        if (event.state === "starting") this.signIns.clear();
        return this.#roomChanged(event.state, event.error, time);
      case "sign_in":
        return void this.signIns.set(event.server, event.url);
      case "server.state":
        if (event.state === "ready") this.signIns.delete(event.server);
        return event.error && this.#note(`Server ${event.server}`, "failed", time, event.error);
      case "warning":
        return this.#note("Warning", "warning", time, event.error);
      case "turn.started":
        this.record({ turn: event.turn, status: "running" }).heardWhole = true;
        this.#turnSpan = this.#begin("turn", `Turn ${event.turn}`, 1, time);
        return;
      case "turn.text":
        return this.#said(event.turn, event.delta);
      case "turn.ended":
        return this.#turnEnded(event, time);
      case "call.started":
        return void this.#callStarted(event, time);
      case "call.ended":
        return this.#callEnded(event, time);
      case "question":
        return void this.questions.set(event.id, event);
      case "activity":
        if (this.#waiting && event.kind !== "waiting") this.questions.clear();
        this.#waiting = event.kind === "waiting";
    }
  }

  /** @param {RoomEvent} event @param {number} time */
  #trackGeneration(event, time) {
    const state = event.type === "room.state" ? event.state : undefined;
    const replaced = this.#life?.numbered && event.generation > this.#life.number;
    if (state === "starting" || replaced) this.#endGeneration("unknown", time);
    const inside = state ? state !== "idle" : /^(call\.|turn\.(started|text))/.test(event.type);
    if (!this.#life && inside) {
      const span = this.#begin("generation", "Start", 0, time);
      span.state = "live";
      if (!state) span.phases.push({ state: "live", start: time });
      this.#life = { span, number: event.generation, numbered: state !== "starting" };
    }
    const life = this.#life;
    if (!life) return;
    life.numbered ||= event.generation > life.number;
    life.number = Math.max(life.number, event.generation);
    if (life.numbered) life.span.label = `Generation ${life.number}`;
  }

  /** @param {string} state @param {Problem | undefined} error @param {number} time */
  #roomChanged(state, error, time) {
    const span = this.#life?.span;
    if (!span) return error && this.#note("Room", "failed", time, error);
    if (error) {
      // A server's failure that fails the start is told once, as the generation's.
      const last = this.spans.at(-1);
      if (last?.kind === "note" && last.errors[0]?.detail === error.detail) this.spans.pop();
      const others = span.errors.filter(({ detail }) => detail !== error.detail);
      span.errors = [...others, error].slice(-keptErrors);
    }
    if (state === "idle") return this.#endGeneration(span.errors[0] ? "failed" : "retired", time);
    span.state = state;
    span.phases = [...span.phases.slice(1 - keptSpans), { state, start: time }];
  }

  /** @param {string} state @param {number} time */
  #endGeneration(state, time) {
    if (!this.#life) return;
    Object.assign(this.#life.span, { state, end: time });
    this.#life = undefined;
    this.#forgetWork(time);
  }

  /** @param {number} number @param {string} delta */
  #said(number, delta) {
    const { parts } = this.record({ turn: number, status: "running" });
    if (typeof parts.at(-1) === "string") parts[parts.length - 1] += delta;
    else parts.push(delta);
  }

  /** A turn that was still queued, or whose start was missed, is a moment. @param {Outcome} outcome @param {number} time */
  #turnEnded(outcome, time) {
    this.record(outcome);
    const label = `Turn ${outcome.turn}`;
    const running = this.#turnSpan?.label === label ? this.#turnSpan : undefined;
    if (running) this.#turnSpan = undefined;
    finish(running ?? this.#begin("turn", label, 1, time), outcome.status, time, outcome.error);
    this.#closeQuestions((question) => question.turn === outcome.turn);
    for (const [id, { turn }] of this.questionsInFull)
      if (turn === outcome.turn) this.questionsInFull.delete(id);
  }

  /** @param {{ call: number, tool?: string, turn?: number }} call @param {number} time */
  #callStarted({ call, tool, turn }, time) {
    const span = this.#begin("call", tool ?? `Call ${call}`, turn ? 2 : 1, time);
    this.pendingCalls.set(call, span);
    const parts = turn ? this.turn(turn).parts : [];
    if (parts.length < keptSpans) parts.push(span);
    return span;
  }

  /** @param {RoomEvent & { type: "call.ended" }} event @param {number} time */
  #callEnded(event, time) {
    const span =
      this.pendingCalls.get(event.call) ?? this.#callStarted(event, time - event.durationMs);
    this.pendingCalls.delete(event.call);
    finish(span, event.outcome, span.start + event.durationMs, event.error);
    if (this.pendingCalls.size === 0) this.#closeQuestions((question) => Boolean(question.server));
  }

  /** @param {number} count @param {number} time */
  #missed(count, time) {
    this.#forgetWork(time);
    for (const turn of this.#turns.values()) if (isOpen(turn)) turn.heardWhole = false;
    // Its time is when it was sent, which is later than the events that follow it.
    const at = this.spans.at(-1)?.start ?? NaN;
    if (count > 0) this.#note(`${counted(count, "event")} not kept`, "", at);
  }

  /** Whatever is still open has ended unheard. @param {number} time */
  #forgetWork(time) {
    for (const span of [...this.pendingCalls.values(), this.#turnSpan])
      if (span) finish(span, "unknown", time);
    this.pendingCalls.clear();
    this.questions.clear();
    this.#turnSpan = undefined;
  }

  /** No event tells that a question has closed. @param {(question: Question) => boolean} isClosed */
  #closeQuestions(isClosed) {
    for (const [id, question] of this.questions) if (isClosed(question)) this.questions.delete(id);
  }

  /** @param {string} label @param {string} state @param {number} time @param {Problem} [error] */
  #note(label, state, time, error) {
    finish(this.#begin("note", label, this.#life ? 1 : 0, time), state, time, error);
  }

  /** @param {Span["kind"]} kind @param {string} label @param {number} depth @param {number} start */
  #begin(kind, label, depth, start) {
    const serial = ++this.#serial;
    /** @type {Span} */
    const span = { serial, kind, label, depth, start, state: "running", phases: [], errors: [] };
    if (this.spans.length >= keptSpans) {
      const oldest = this.spans.findIndex((each) => each.end !== undefined);
      this.spans.splice(Math.max(oldest, 0), 1);
    }
    this.spans.push(span);
    return span;
  }
}

/** @param {Span} span @param {string} state @param {number} end @param {Problem} [error] */
function finish(span, state, end, error) {
  Object.assign(span, { state, end, errors: error ? [error] : [] });
}
