// The client of one room. It keeps turns queued, follows the journal and answers approvals, through
// whichever node is there.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { assertSound, ofType, toolsIn, wholeJournal } from "../api/journal.mjs";
import { asStream } from "../api/node.mjs";
import { until } from "../commands/scene.mjs";

const turnsAhead = 3;
const retryMs = 10;

export class Tenant {
  /** What its streams have given, one after another. */
  entries = [];
  /** The ids of each accepted turn's calls. */
  accepted = new Map();
  #ended = 0;
  #prompting = true;
  #following = true;
  #work = [];

  constructor(path, anyNode) {
    Object.assign(this, { path, anyNode });
    this.prompts = this.#prompt();
    this.#work.push(this.#follow());
  }

  /** Sends it until a node gives an answer that is not about being between two. */
  async #insist(method, route, options) {
    for (;; await pause(retryMs)) {
      const answer = await this.anyNode().ask(method, this.path + route, options).catch((error) => {
        if (!["ECONNRESET", "ECONNREFUSED", "EPIPE"].includes(error.code)) throw error;
      });
      if (answer && answer.status !== 503) return answer;
    }
  }

  async #prompt() {
    while (this.#prompting) {
      await until(() => `${this.path} to end a turn`, () => !this.#prompting || this.accepted.size - this.#ended < turnsAhead);
      const key = `${this.path}/${this.accepted.size + 1}`;
      const ids = ["pay", "sign", "pay"].map((tool, place) => [tool, `${key}/${place}`]);
      const prompt = ids.map(([tool, id]) => `CALL ${tool} ${JSON.stringify({ id })}`).join("\n");
      const headers = { prefer: "respond-async", "idempotency-key": key };
      const { status, body, text } = await this.#insist("POST", "/turns", { body: { prompt }, headers });
      assert.equal(status, 202, text);
      assert(!this.accepted.has(body.turn));
      this.accepted.set(body.turn, ids.map(([, id]) => id));
    }
  }

  async #follow() {
    while (this.#following) {
      const headers = { ...asStream.headers, "last-event-id": `${this.entries.length}` };
      const { stream, text } = await this.#insist("GET", "/journal", { headers });
      assert(stream, text);
      for (let open = true; open && this.#following; await pause(1)) {
        open = !stream.closed;
        for (const event of stream.events.splice(0)) if (event.seq) this.#take(event);
      }
      stream.response.destroy();
    }
  }

  /** It never approves a second run, so no effect may happen twice. */
  #take(entry) {
    assert.equal(entry.seq, this.entries.push(entry), "a gap, or an entry twice");
    if (entry.type === "turn.ended") ++this.#ended;
    if (entry.type !== "question.opened") return;
    const body = { value: /may already have run/.test(entry.title) ? "Deny" : "Approve" };
    this.#work.push(this.#insist("POST", `/answers/${entry.id}`, { body }));
  }

  /** Lets its turns end, checks what they left, and gives what there was of each kind. */
  async finish(effects) {
    this.#prompting = false;
    await this.prompts;
    await until(() => `the last turns of ${this.path}: ${JSON.stringify(this.entries.slice(-5))}`, () => this.#ended >= this.accepted.size);
    this.#following = false;
    await Promise.all(this.#work);
    const entries = await wholeJournal(this.anyNode(), this.path);
    assertSound(entries);
    assert.deepEqual(this.entries, entries);
    const ends = ofType(entries, "turn.ended");
    assert.deepEqual(ends.map((end) => end.turn), [...this.accepted.keys()]);
    const tools = toolsIn(entries);
    for (const { turn, status, error } of ends) {
      if (status !== "completed") assert.match(error.detail, /resumed 3 times with no progress/);
      for (const id of this.accepted.get(turn)) {
        const outcomes = tools.filter((tool) => tool.arguments.id === id).map((tool) => tool.outcome);
        const made = effects.get(id) ?? 0;
        assert(made <= 1, `${id} ran ${made} times`);
        if (outcomes.includes("ok")) assert.equal(made, 1, id);
        else if (status === "completed") assert(outcomes.includes("unknown"), `${id}: ${outcomes}`);
      }
    }
    return {
      turns: ends.length,
      "failed after three resumes": ends.filter((end) => end.error).length,
      resumes: ofType(entries, "turn.resumed").length,
      "results from the record": tools.filter((tool) => tool.replayed && tool.outcome === "ok").length,
      "calls of unknown outcome": tools.filter((tool) => !tool.replayed && tool.outcome === "unknown").length,
      entries: entries.length,
    };
  }
}
