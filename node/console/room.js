// One room, followed for as long as it is on the screen. Looking at a room never starts it.
/** @import { Api } from "./api.js" */
/** @import { Problem, RoomEvent, Status } from "./types.js" */
import { eventsOf, pause, problemOf, roomPath } from "./api.js";
import { History } from "./history.js";

/** However busy the room is, its status is read no more often than this. */
const statusRestMs = 100;

export class Room {
  /** @type {Status | undefined} */
  status;
  /** Why the room cannot be followed just now. @type {Problem | undefined} */
  trouble;
  history = new History();
  /** Rises whenever the room's tools may have changed. */
  toolsEdition = 0;

  #left = new AbortController();
  #changed;
  #reading = false;
  #stale = false;

  /** @param {Api} api @param {string} id @param {() => void} changed */
  constructor(api, id, changed) {
    this.api = api;
    this.id = id;
    this.path = roomPath(id);
    this.#changed = changed;
    api.follow(`${this.path}/events`, {
      signal: this.signal,
      replay: true,
      opened: () => {
        this.trouble = undefined;
        this.#readAll();
      },
      heard: (event) => this.#hear(event),
      lost: (problem) => {
        this.trouble = problem;
        changed();
      },
    });
  }

  /** Aborted when the room leaves the screen. */
  get signal() {
    return this.#left.signal;
  }

  leave() {
    this.#left.abort();
  }

  /** Goes on after the room has left the screen. @param {string} route @param {string | object} [body] */
  post(route, body) {
    return this.api.send("POST", `${this.path}/${route}`, { body });
  }

  /**
   * Resolves when the turn ends. Its text comes with the room's events; its own stream is read for
   * the questions, which only that shows in full while the room hides its tools' names.
   * @param {string} prompt @param {() => void} accepted
   */
  async prompt(prompt, accepted) {
    const response = await this.api.send("POST", `${this.path}/turns`, {
      body: { prompt },
      headers: { accept: "text/event-stream" },
      signal: this.signal,
    });
    const number = Number(response.headers.get("location")?.split("/").pop());
    this.history.turn(number).prompt = prompt;
    accepted();
    this.#changed();
    for await (const { event } of eventsOf(response)) {
      if (event.type !== "question") continue;
      this.history.questions.set(event.id, event);
      this.#changed();
    }
  }

  /** @param {number} question @param {string} body */
  async answer(question, body) {
    try {
      await this.post(`answers/${question}`, body);
    } catch (error) {
      // Someone else has answered it, or its time is up.
      if (problemOf(error).code !== "not_found") throw error;
    }
    this.history.questions.delete(question);
    this.#changed();
  }

  /** @param {RoomEvent} event */
  #hear(event) {
    if (event.type === "missed" && event.restarted) this.history = new History();
    this.history.apply(event);
    if (event.type === "tools.changed" || event.type === "server.state") this.toolsEdition++;
    if (event.type === "missed") this.#readAll();
    else if (event.type !== "turn.text") this.#readStatus();
    this.#changed();
  }

  async #readAll() {
    this.#readStatus();
    const page = await this.#read(`${this.path}/turns`);
    for (const outcome of page?.turns ?? []) this.history.record(outcome);
    this.#changed();
  }

  async #readStatus() {
    this.#stale = true;
    if (this.#reading) return;
    this.#reading = true;
    while (this.#stale && !this.signal.aborted) {
      this.#stale = false;
      this.status = (await this.#read(this.path)) ?? this.status;
      this.#changed();
      await pause(statusRestMs);
    }
    this.#reading = false;
  }

  /** A failure breaks the stream too, and all is read again when that opens. @param {string} path */
  #read(path) {
    return this.api.get(path, this.signal).catch(() => undefined);
  }
}
