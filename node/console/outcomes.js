// How far each of a room's turns has come, and how it ended. This also covers turns whose entries are not
// loaded, or that have none.
/** @import { Entry, Outcome } from "./types.js" */

const pageSize = 50;

/** @param {{ status: string }} turn */
export const isOpen = ({ status }) => status === "queued" || status === "running";

/** Turns run in order, so none before such a one is open. @param {Outcome} turn */
const hasRun = ({ status, startedAt }) => Boolean(startedAt) || status === "running" || status === "completed";

export class Outcomes {
  /** @type {Map<number, Outcome>} */
  #turns = new Map();
  /** Of the next page back. @type {string | null} */
  #cursor = "0";
  #most = 4 * pageSize;
  #get;
  #isNeeded;

  /** @param {(route: string) => Promise<any>} get @param {(turn: number) => boolean} isNeeded */
  constructor(get, isNeeded) {
    this.#get = get;
    this.#isNeeded = isNeeded;
  }

  get all() {
    return [...this.#turns.values()];
  }

  get hasEarlier() {
    return this.#cursor !== null;
  }

  /** @param {number} turn */
  of(turn) {
    return this.#turns.get(turn);
  }

  /** Pages and entries may come in any order, so a turn never goes back. @param {Outcome} news */
  record(news) {
    const known = this.#turns.get(news.turn);
    const stale = known && (!isOpen(known) || news.status === "queued");
    this.#turns.set(news.turn, stale ? { ...news, ...known } : { ...known, ...news });
    if (this.#turns.size <= this.#most) return;
    const spare = this.all.filter((each) => !isOpen(each) && !this.#isNeeded(each.turn));
    if (spare.length === 0) return;
    this.#turns.delete(Math.min(...spare.map(({ turn }) => turn)));
    this.#cursor = "0";
  }

  /** @param {Entry} entry */
  apply(entry) {
    const { turn } = entry;
    if (entry.type === "turn.queued")
      this.record({ turn, status: "queued", prompt: entry.prompt, queuedAt: entry.time });
    else if (entry.type === "turn.ended") this.record(entry);
    else if (entry.type === "turn.started" || entry.type === "turn.resumed")
      this.record({ turn, status: "running" });
  }

  /** Reads the newest page, and on until no turn can be open. */
  async readNewest() {
    let page = await this.#read("0");
    while (page.next && !page.turns.some(hasRun)) page = await this.#read(page.next);
    if (this.#cursor === "0") this.#cursor = page.next;
  }

  /** Reads back until a page has a turn that is not needed already. */
  async readEarlier() {
    while (this.#cursor !== null) {
      this.#most = Math.max(this.#most, this.#turns.size + 2 * pageSize);
      const { turns, next } = await this.#read(this.#cursor);
      this.#cursor = next;
      if (turns.some((/** @type {Outcome} */ { turn }) => !this.#isNeeded(turn))) return;
    }
  }

  /** @param {string} cursor */
  async #read(cursor) {
    const page = await this.#get(`/turns?limit=${pageSize}&cursor=${cursor}`);
    for (const outcome of page.turns) this.record(outcome);
    return page;
  }
}
