// One room, followed for as long as it is on the screen. Looking at a room never starts it.
/** @import { Api } from "./api.js" */
/** @import { Problem, Question, RoomEvent, Status, Usage } from "./types.js" */
import { problemOf, roomPath } from "./api.js";
import { parseExactly } from "./format.js";
import { History } from "./history.js";
import { Journal } from "./journal.js";
import { faultsOf } from "./summary.js";
import { Occasion, coalesced, pause, untilVisible } from "./timing.js";

/** However busy the room is, its status is read no more often than this. */
const restMs = 100;
/** No event tells of a new spec or of usage, that a queued start has begun, or that a question has closed. */
const pollMs = 2000;

/**
 * @typedef {object} Watcher
 * @property {() => void} changed
 * @property {() => void} wrote Only text that is being written has changed.
 * @property {(status: Status) => void} statusRead
 */

export class Room {
  /** @type {Status | undefined} */
  status;
  /** As JSON, with its secrets masked. @type {string | undefined} */
  spec;
  /** Since the room was made. @type {Usage | undefined} */
  usage;
  /** Why the room cannot be followed just now. @type {Problem | undefined} */
  trouble;
  history = new History();
  /** Those that are open. @type {Question[]} */
  questions = [];
  /** Rises whenever the room's tools may have changed. */
  toolsEdition = 0;
  /** Rises whenever a turn may have left other files. */
  filesEdition = 0;
  /** Rises when what was read earlier may be of another room that had this id. */
  incarnation = 0;

  #left = new AbortController();
  #recovered = new Occasion();
  #changed;
  #statusRead;
  #statusIncarnation = 0;
  #heardAny = false;
  #readStatus = coalesced(() => this.#fetchStatus(), restMs);
  #readSpec = coalesced(() => this.#fetchSpec(), restMs);
  #readUsage = coalesced(() => this.#fetchUsage(), restMs);
  #readQuestions = coalesced(() => this.#fetchQuestions(), restMs);

  /** @param {Api} api @param {string} id @param {Watcher} watcher */
  constructor(api, id, { changed, wrote, statusRead }) {
    this.api = api;
    this.id = id;
    this.path = roomPath(id);
    this.#changed = changed;
    this.#statusRead = statusRead;
    this.journal = new Journal(api, this.path, this.signal, { changed, wrote, asked: this.#readQuestions });
    api.follow(`${this.path}/events`, {
      signal: this.signal,
      after: (last = "0") => last,
      opened: () => this.#opened(),
      heard: (event) => this.#hear(event),
      lost: (problem) => {
        this.trouble = problem;
        changed();
      },
    });
    this.#poll();
  }

  /** Aborted when the room leaves the screen. */
  get signal() {
    return this.#left.signal;
  }

  /** Whether it can be asked for something without being started. The events are ahead of the status. */
  get isLive() {
    if (this.trouble || this.#statusIncarnation !== this.incarnation) return false;
    const life = this.history.spans.findLast((span) => span.kind === "generation");
    return this.status?.state === "live" && (!life || life.state === "live");
  }

  leave() {
    this.#left.abort();
  }

  async refresh() {
    this.#readUsage();
    await Promise.all([this.#readStatus(), this.#readSpec()]);
  }

  /** Resolves when the room is better off than it is now, or has a new spec. */
  async recovery() {
    await this.refresh();
    await this.#recovered.next();
  }

  /** Goes on after the room has left the screen. @param {string} route @param {string | object} [body] */
  post(route, body) {
    return this.api.send("POST", `${this.path}/${route}`, { body });
  }

  /** Resolves when the node has queued the turn. @param {string} prompt */
  async prompt(prompt) {
    const asking = { body: { prompt }, headers: { prefer: "respond-async" } };
    const { turn } = JSON.parse(await this.api.text("POST", `${this.path}/turns`, asking));
    this.journal.accepted(turn, prompt);
  }

  /** Gives whether the question was still open. @param {number} question @param {string} body */
  async answer(question, body) {
    let open = true;
    try {
      await this.post(`answers/${question}`, body);
    } catch (error) {
      if (problemOf(error).code !== "not_found") throw error;
      open = false;
    }
    await this.#readQuestions();
    return open;
  }

  #opened() {
    // With no event's id to resume from, the node cannot say that the room is a new one.
    if (this.status && !this.#heardAny) this.#startOver();
    if (this.trouble) {
      this.trouble = undefined;
      this.toolsEdition++;
      this.#recovered.happen();
    }
    this.#readAll();
  }

  /** @param {RoomEvent} event */
  #hear(event) {
    this.#heardAny = true;
    if (event.type === "missed" && event.restarted) this.#startOver();
    this.history.apply(event);
    if (event.type === "tools.changed" || event.type === "server.state") this.toolsEdition++;
    if (event.type === "turn.ended" || event.type === "missed") this.filesEdition++;
    if (event.type === "turn.text") return;
    if (event.type === "missed") this.#readAll();
    else this.#readStatus();
    if (event.type === "turn.ended") this.#readUsage();
    const mayHaveClosed = this.questions.length > 0 && /^(activity|turn\.ended)$/.test(event.type);
    if (event.type === "question" || mayHaveClosed) this.#readQuestions();
    if (this.journal.refusal && event.type.startsWith("turn.")) this.journal.readOutcomes();
    this.#changed();
  }

  #startOver() {
    this.history = new History();
    this.incarnation++;
    this.#recovered.happen();
  }

  async #poll() {
    while (!this.signal.aborted) {
      await pause(pollMs);
      await untilVisible();
      if (this.trouble) continue;
      await this.refresh();
      if (this.questions.length > 0) await this.#readQuestions();
      if (this.journal.refusal && this.journal.openTurns.length > 0) await this.journal.readOutcomes();
    }
  }

  #readAll() {
    this.refresh();
    this.#readQuestions();
    this.journal.reconnected();
  }

  async #fetchQuestions() {
    const text = await this.#read("/questions");
    if (!text) return;
    // A form's limits must stay numbers, and a call's arguments must keep their digits.
    const exact = parseExactly(text).questions;
    /** @type {Question[]} */
    const questions = JSON.parse(text).questions;
    this.questions = questions.map((question, i) => ({ ...question, tool: exact[i].tool }));
    this.#changed();
  }

  async #fetchStatus() {
    const { incarnation, status: old } = this;
    const text = await this.#read("");
    if (!text) return;
    /** @type {Status} */
    const status = JSON.parse(text);
    this.status = status;
    this.#statusIncarnation = incarnation;
    const started = status.state === "live" && old?.state !== "live";
    if (started || (old && faultsOf(status) < faultsOf(old))) this.#recovered.happen();
    this.#statusRead(status);
    this.#changed();
  }

  async #fetchSpec() {
    const spec = await this.#read("/spec");
    if (!spec || spec === this.spec) return;
    this.spec = spec;
    this.#recovered.happen();
    this.#changed();
  }

  async #fetchUsage() {
    const text = await this.#read("/usage");
    if (!text) return;
    this.usage = JSON.parse(text).usage;
    this.#changed();
  }

  /** A failure breaks the stream too, and all is read again when that opens. @param {string} route */
  #read(route) {
    return this.api.read(this.path + route, this.signal).catch(() => undefined);
  }
}
