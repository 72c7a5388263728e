// What one room's events add up to: its generations, turns and calls.
/** @import { Outcome, Problem, RoomEvent } from "./types.js" */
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
 */

const keptSpans = 300;
const keptErrors = 3;

export class History {
  /** In the order in which they began. @type {Span[]} */
  spans = [];
  /** @type {Map<number, Span>} */
  pendingCalls = new Map();
  /** By server. A start that fails for want of a sign-in leaves no server in the status. @type {Map<string, string>} */
  signIns = new Map();
  /** @type {Span | undefined} */
  #turnSpan;
  /** A start gets its number only once it has the workspace. @type {{ span: Span, number: number, numbered: boolean } | undefined} */
  #life;
  #serial = 0;

  /** @param {RoomEvent} event */
  apply(event) {
    const time = Date.parse(event.time);
    if (event.type === "missed") return this.#missed(event.count, time);
    // It is the same start, which waits or goes on.
    if (event.type === "room.state" && event.waitingForAgent !== undefined) return;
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
        this.#turnSpan = this.#begin("turn", `Turn ${event.turn}`, 1, time);
        return;
      case "turn.ended":
        return this.#turnEnded(event, time);
      case "call.started":
        return void this.#callStarted(event, time);
      case "call.ended":
        return this.#callEnded(event, time);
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

  /** A turn that was still queued, or whose start was missed, is a moment. @param {Outcome} outcome @param {number} time */
  #turnEnded(outcome, time) {
    const label = `Turn ${outcome.turn}`;
    const running = this.#turnSpan?.label === label ? this.#turnSpan : undefined;
    if (running) this.#turnSpan = undefined;
    finish(running ?? this.#begin("turn", label, 1, time), outcome.status, time, outcome.error);
  }

  /** @param {{ call: number, tool?: string, turn?: number }} call @param {number} time */
  #callStarted({ call, tool, turn }, time) {
    const span = this.#begin("call", tool ?? `Call ${call}`, turn ? 2 : 1, time);
    this.pendingCalls.set(call, span);
    return span;
  }

  /** @param {RoomEvent & { type: "call.ended" }} event @param {number} time */
  #callEnded(event, time) {
    const span =
      this.pendingCalls.get(event.call) ?? this.#callStarted(event, time - event.durationMs);
    this.pendingCalls.delete(event.call);
    finish(span, event.outcome, span.start + event.durationMs, event.error);
  }

  /** @param {number} count @param {number} time */
  #missed(count, time) {
    this.#forgetWork(time);
    // Its time is when it was sent, which is later than the events that follow it.
    const at = this.spans.at(-1)?.start ?? NaN;
    if (count > 0) this.#note(`${counted(count, "event")} not kept`, "", at);
  }

  /** Whatever is still open has ended unheard. @param {number} time */
  #forgetWork(time) {
    for (const span of [...this.pendingCalls.values(), this.#turnSpan])
      if (span) finish(span, "unknown", time);
    this.pendingCalls.clear();
    this.#turnSpan = undefined;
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
