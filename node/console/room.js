// One room, followed for as long as it is on the screen. Looking at a room never starts it.
/** @import { Api } from "./api.js" */
/** @import { Problem, RoomEvent, Status } from "./types.js" */
import { eventsOf, problemOf, roomPath } from "./api.js";
import { History, keptTurns } from "./history.js";
import { faultsOf } from "./summary.js";
import { Occasion, coalesced, pause, untilVisible } from "./timing.js";

/** However busy the room is, its status is read no more often than this. */
const restMs = 100;
/** No event tells of a new spec, or that a queued start has begun. */
const pollMs = 2000;

export class Room {
  /** @type {Status | undefined} */
  status;
  /** As JSON, with its secrets masked. @type {string | undefined} */
  spec;
  /** Why the room cannot be followed just now. @type {Problem | undefined} */
  trouble;
  history = new History();
  /** Rises whenever the room's tools may have changed. */
  toolsEdition = 0;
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

  /** @param {Api} api @param {string} id @param {() => void} changed @param {(status: Status) => void} statusRead */
  constructor(api, id, changed, statusRead) {
    this.api = api;
    this.id = id;
    this.path = roomPath(id);
    this.#changed = changed;
    this.#statusRead = statusRead;
    api.follow(`${this.path}/events`, {
      signal: this.signal,
      replay: true,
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

  /** Resolves when the node has queued the turn. Its text comes with the room's events. @param {string} prompt */
  async prompt(prompt) {
    const streams = this.api.hasConnectionToSpare;
    const response = await this.api.send("POST", `${this.path}/turns`, {
      body: { prompt },
      headers: streams ? { accept: "text/event-stream" } : { prefer: "respond-async" },
    });
    const number = Number(response.headers.get("location")?.split("/").pop());
    this.history.turn(number).prompt = prompt;
    this.#changed();
    // If it breaks, so does the room's stream, which says so.
    if (streams) this.api.hold(() => this.#readQuestions(response), Infinity).catch(() => {});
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
    this.history.questions.delete(question);
    this.#changed();
    return open;
  }

  /** Only a turn's own stream shows them in full while the room hides its tools' names. @param {Response} response */
  async #readQuestions(response) {
    for await (const { event } of eventsOf(response, this.signal)) {
      if (event.type !== "question") continue;
      this.history.questionsInFull.set(event.id, event);
      this.#changed();
    }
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
    if (event.type === "missed") this.#readAll();
    else if (event.type !== "turn.text") this.#readStatus();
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
      if (!this.trouble) await this.refresh();
    }
  }

  /** A page of long answers holds fewer turns than were asked for. */
  async #readAll() {
    this.refresh();
    const { history } = this;
    for (let wanted = keptTurns, cursor = "0"; wanted > 0 && cursor; ) {
      const text = await this.#read(`/turns?limit=${wanted}&cursor=${cursor}`);
      if (!text) return;
      const { turns, next } = JSON.parse(text);
      for (const outcome of turns) history.record(outcome);
      wanted -= turns.length;
      cursor = next;
      this.#changed();
    }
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

  /** A failure breaks the stream too, and all is read again when that opens. @param {string} route */
  #read(route) {
    return this.api.read(this.path + route, this.signal).catch(() => undefined);
  }
}
