// Every room of the node. Events keep their states live. No event tells of a room that is made or
// deleted, so they are also listed again from time to time.
/** @import { Api } from "./api.js" */
/** @import { Problem, RoomEvent, Status } from "./types.js" */

/** The wait is this many times what a listing took, so that a large node is asked less often. */
const restPerListing = 50;
const shortestRestMs = 3000;
const longestRestMs = 60_000;

export class RoomIndex {
  /** @type {Map<string, Status>} */
  #rooms = new Map();
  /** What has happened since the listing that is under way began. @type {RoomEvent[] | undefined} */
  #sinceListing;
  #listAgain = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #api;
  #changed;

  listed = false;
  connected = false;
  /** Why it was last cut off. @type {Problem | undefined} */
  trouble;

  /** @param {Api} api @param {() => void} changed */
  constructor(api, changed) {
    this.#api = api;
    this.#changed = changed;
    api.follow("v1/events", {
      signal: new AbortController().signal,
      opened: () => {
        this.connected = true;
        this.list();
      },
      heard: (event) => this.#hear(event),
      lost: (problem) => {
        this.connected = false;
        this.trouble = problem;
        changed();
      },
    });
  }

  /** In the order of their ids. */
  get rooms() {
    return this.#rooms.values();
  }

  /** The open room is read more often than the list, and the two must agree. @param {Status} status */
  update(status) {
    if (!this.#rooms.has(status.id)) return;
    this.#rooms.set(status.id, { ...status });
    this.#changed();
  }

  async list() {
    this.#listAgain = Boolean(this.#sinceListing);
    if (this.#listAgain) return;
    clearTimeout(this.#timer);
    const began = performance.now();
    this.#sinceListing = [];
    try {
      this.#rooms = await this.#readPages();
      this.listed = true;
      // A page may be older than an event, and each event gives a whole state.
      for (const event of this.#sinceListing) this.#apply(event);
    } catch {
      // The stream breaks too, and says so.
    }
    this.#sinceListing = undefined;
    this.#changed();
    const restMs = Math.max(shortestRestMs, (performance.now() - began) * restPerListing);
    const waitMs = this.#listAgain ? 0 : Math.min(restMs, longestRestMs);
    this.#timer = setTimeout(() => document.hidden || this.list(), waitMs);
  }

  async #readPages() {
    /** @type {Map<string, Status>} */
    const rooms = new Map();
    for (let cursor = ""; cursor !== null; ) {
      const page = await this.#api.get(`v1/rooms?limit=1000&cursor=${encodeURIComponent(cursor)}`);
      for (const room of page.rooms) rooms.set(room.id, room);
      cursor = page.next;
    }
    return rooms;
  }

  /** @param {RoomEvent} event */
  #hear(event) {
    if (event.type === "missed") this.list();
    if (!["room.state", "server.state", "activity"].includes(event.type)) return;
    this.#sinceListing?.push(event);
    this.#apply(event);
    this.#changed();
  }

  /** @param {RoomEvent} event */
  #apply(event) {
    const room = this.#rooms.get(event.room);
    if (!room) return;
    if (event.type === "activity") room.activity = { kind: event.kind };
    if (event.type === "server.state") {
      const { server: name, state, error } = event;
      const others = room.servers.filter((server) => server.name !== name);
      room.servers = [...others, { name, state, error, tools: 0 }];
    }
    if (event.type !== "room.state") return;
    room.state = event.state;
    if (event.state !== "starting") room.waitingToStart = false;
    room.waitingForAgent = event.waitingForAgent;
    if (event.state === "idle") room.servers = [];
    room.lastError = event.error ?? (event.state === "live" ? null : room.lastError);
  }
}
