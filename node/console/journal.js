// The newest part of a room's journal, kept up to date, and as much before it as was asked for.
/** @import { Api } from "./api.js" */
/** @import { Delta, Entry, EntryOf, Outcome, Problem } from "./types.js" */
import { problemOf } from "./api.js";
import { parseExactly } from "./format.js";
import { Outcomes, isOpen } from "./outcomes.js";
import { Story } from "./story.js";
import { Occasion, coalesced } from "./timing.js";

const pageSize = 200;
/** A view that is left open forgets the oldest beyond these, and can page back to them. */
const keptEntries = 1000;
const restMs = 100;

/**
 * @typedef {object} Draft Text that is still being written.
 * @property {number} serial
 * @property {number} turn
 * @property {string} kind
 * @property {string} text
 * @property {boolean} [stale] It came by a stream that has ended. The next begins it again.
 *
 * @typedef {{ outcome: Outcome, story?: Story, drafts: Draft[] }} Turn
 * @typedef {{ notice: EntryOf<"notice" | "rewound" | "forked">, afterTurn: number }} RoomNotice One that belongs to no turn.
 *
 * @typedef {object} Listener
 * @property {() => void} changed
 * @property {() => void} wrote Only a draft has changed.
 * @property {() => void} asked A question has opened or closed.
 */

export class Journal {
  loaded = false;
  /** Why the node keeps no journal. There are only outcomes then. @type {Problem | undefined} */
  refusal;
  /** Why it cannot be followed just now. @type {Problem | undefined} */
  trouble;
  /** Whether the node has no entry before those that are held. */
  atStart = false;
  /** Rises when something is added before all that is held. */
  pagesBack = 0;
  /** Rises when what is held may be of another room that had this id. */
  incarnation = 0;
  /** Oldest first. @type {RoomNotice[]} */
  notices = [];

  /** With no gap. @type {Entry[]} */
  #entries = [];
  #last = 0;
  #most = keptEntries;
  /** @type {Map<number, Story>} */
  #stories = new Map();
  /** @type {Draft[]} */
  #drafts = [];
  #draftsBegun = 0;
  /** The last turn that the held entries show at work. @type {number | undefined} */
  #turnAtWork;
  #get;
  #listener;
  #outcomes;
  #reconnected = new Occasion();

  /** A failure breaks a stream too, and they are read again when that opens. */
  readOutcomes = coalesced(() => this.#outcomes.readNewest().then(this.#listener.changed, () => {}), restMs);

  /** @param {Api} api @param {string} path The room's. @param {AbortSignal} signal @param {Listener} listener */
  constructor(api, path, signal, listener) {
    this.#get = async (/** @type {string} */ route) => parseExactly(await api.read(path + route, signal));
    this.#listener = listener;
    this.#outcomes = this.#noOutcomes();
    api.follow(`${path}/journal`, {
      signal,
      oneWindow: true,
      after: () => this.#prepare(),
      opened: () => {
        this.trouble = undefined;
        for (const draft of this.#drafts) draft.stale = true;
        listener.changed();
      },
      heard: (data, name) => this.#hear(data, name),
      lost: (problem) => {
        this.trouble = problem;
        listener.changed();
      },
    });
  }

  /** Oldest first. One that ended with no entry here waits until there is no more to page back to. @returns {Turn[]} */
  get turns() {
    const others = this.#outcomes.all.filter((outcome) => this.atStart || isOpen(outcome));
    const numbers = new Set([...this.#stories.keys(), ...others.map(({ turn }) => turn)]);
    return [...numbers]
      .sort((a, b) => a - b)
      .map((turn) => ({
        outcome: this.#outcomes.of(turn) ?? { turn, status: "unknown" },
        story: this.#stories.get(turn),
        drafts: this.#drafts.filter((draft) => draft.turn === turn),
      }));
  }

  /** @returns {Outcome[]} */
  get openTurns() {
    return this.#outcomes.all.filter(isOpen).sort((a, b) => a.turn - b.turn);
  }

  get hasEarlier() {
    return this.loaded && (!this.atStart || this.#outcomes.hasEarlier);
  }

  /** Shows a turn that the node has taken, whose entry may still be on its way. @param {number} turn @param {string} prompt */
  accepted(turn, prompt) {
    this.#outcomes.record({ turn, status: "queued", ...(!this.refusal && { prompt }) });
    this.#listener.changed();
  }

  /** The node may have a journal now, and the room may be another with the same id. */
  reconnected() {
    this.#reconnected.happen();
  }

  /** Loads one more page: of entries, and after the first of those, of outcomes. */
  async readEarlier() {
    const [oldest] = this.#entries;
    if (!this.atStart) {
      const { entries, next } = await this.#get(`/journal?before=${oldest.seq}&limit=${pageSize}`);
      if (this.#entries[0] !== oldest) return;
      this.#most += entries.length;
      this.#hold([...entries, ...this.#entries], next === null);
      this.pagesBack++;
    }
    if (this.atStart) {
      await this.#outcomes.readEarlier();
      this.pagesBack++;
    }
    this.#listener.changed();
  }

  #noOutcomes() {
    return new Outcomes(this.#get, (turn) => this.#stories.has(turn));
  }

  /** Gives the seq to follow from, once there is a journal to follow. */
  async #prepare() {
    for (;;) {
      const reconnected = this.#reconnected.next();
      try {
        if (!(await this.#stillHolds())) await this.#readNewest();
        return String(this.#last);
      } catch (error) {
        if (problemOf(error).code !== "invalid_request") throw error;
        await this.#startFrom({ entries: [], next: null, last: 0 }, problemOf(error));
        await reconnected;
      }
    }
  }

  /** A room that was deleted and made again counts from 1 again, so a seq alone proves nothing. */
  async #stillHolds() {
    const newest = this.#entries.at(-1);
    if (!newest) return false;
    const { entries } = await this.#get(`/journal?after=${newest.seq - 1}&limit=1`);
    return entries[0]?.seq === newest.seq && entries[0].time === newest.time;
  }

  async #readNewest() {
    await this.#startFrom(await this.#get(`/journal?before=${Number.MAX_SAFE_INTEGER}&limit=${pageSize}`));
  }

  /**
   * The outcomes are read after the page, so that the stream tells of every change that they lack.
   * @param {{ entries: Entry[], next: number | null, last: number }} page @param {Problem} [refusal]
   */
  async #startFrom({ entries, next, last }, refusal) {
    const outcomes = this.#noOutcomes();
    await outcomes.readNewest();
    this.#outcomes = outcomes;
    if (this.#entries.length > 0) this.incarnation++;
    this.#last = entries.at(-1)?.seq ?? last;
    this.#most = keptEntries;
    this.#drafts = [];
    this.#hold(entries, next === null);
    this.refusal = refusal;
    this.trouble = undefined;
    this.loaded = true;
    this.#listener.changed();
    this.#listener.asked();
  }

  /** @param {any} data @param {string | undefined} name */
  #hear(data, name) {
    if (name === "delta") return this.#write(data);
    if (name === "pruned") return this.#pruned(data.first);
    if (name !== "synced" && data.seq > this.#last) this.#append(data);
  }

  /** A reset also erases the prompts that the outcomes have, so they are read again. @param {number} first */
  #pruned(first) {
    const kept = this.#entries.filter(({ seq }) => seq >= first);
    if (kept.length === this.#entries.length && first <= this.#last + 1) return;
    this.#last = Math.max(this.#last, first - 1);
    this.#outcomes = this.#noOutcomes();
    this.#hold(kept, true);
    this.readOutcomes();
  }

  /** @param {Delta} delta */
  #write({ turn, kind, text }) {
    const draft = this.#drafts.find((each) => each.turn === turn && each.kind === kind);
    if (!draft) this.#drafts.push({ serial: ++this.#draftsBegun, turn, kind, text });
    else if (draft.stale) Object.assign(draft, { serial: ++this.#draftsBegun, text, stale: false });
    else draft.text += text;
    this.#listener.wrote();
  }

  /** @param {Entry} entry */
  #append(entry) {
    this.#last = entry.seq;
    this.#entries.push(entry);
    this.#apply(entry);
    const over = entry.type === "turn.ended" || this.#stories.get(entry.turn)?.interrupted;
    this.#drafts = this.#drafts.filter(
      ({ turn, kind }) => turn !== entry.turn || !(over || kind === entry.type),
    );
    if (this.#entries.length > this.#most) this.#hold(this.#entries.slice(pageSize), false);
    if (entry.type.startsWith("question.")) this.#listener.asked();
    this.#listener.changed();
  }

  /** @param {Entry[]} entries @param {boolean} atStart */
  #hold(entries, atStart) {
    this.#entries = entries;
    this.atStart = atStart;
    this.#stories = new Map();
    this.notices = [];
    const first = entries.find(({ turn }) => turn);
    this.#turnAtWork = first && first.turn - Number(first.type === "turn.queued");
    for (const entry of entries) this.#apply(entry);
  }

  /** @param {Entry} entry */
  #apply(entry) {
    if (!entry.turn) {
      if (entry.type === "notice" || entry.type === "rewound" || entry.type === "forked")
        this.notices.push({ notice: entry, afterTurn: this.#turnAtWork ?? 0 });
      return;
    }
    if (entry.type !== "turn.queued") this.#turnAtWork = entry.turn;
    const story = this.#stories.get(entry.turn) ?? new Story();
    this.#stories.set(entry.turn, story);
    story.add(entry);
    this.#outcomes.apply(entry);
  }
}
