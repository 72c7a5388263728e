import type { Connection } from "./connection.js";
import { RoomhostError } from "./error.js";
import { type FollowOptions, follow } from "./follow.js";
import type { Abortable, Diff, Outcome, Schemas, TurnItem, TurnStatus } from "./types.js";

const hasEnded = (turn: TurnStatus): turn is Outcome => turn.status !== "queued" && turn.status !== "running";

/** One turn of a room. Iterating over it follows it from its start. */
export class Turn implements AsyncIterable<TurnItem> {
  readonly number: number;
  readonly #connection: Connection;
  readonly #path: { id: string; n: number };
  readonly #signal: AbortSignal | undefined;

  /** @internal */
  constructor(connection: Connection, id: string, n: number, signal?: AbortSignal) {
    this.number = n;
    this.#connection = connection;
    this.#path = { id, n };
    this.#signal = signal;
  }

  [Symbol.asyncIterator](): AsyncGenerator<TurnItem, void> {
    return this.follow();
  }

  /** Its entries and deltas up to `turn.ended`, across broken links and restarts. Leaving early cancels nothing. */
  async *follow({ after, signal = this.#signal }: FollowOptions = {}): AsyncGenerator<TurnItem, void> {
    // A stream from 0 would have the node read all the earlier turns.
    let seq: number = after ?? (await this.#page(0, signal).then(({ entries: [first], last }) => (first ? first.seq - 1 : last)));
    let seen = false;
    for await (const item of follow(this.#connection, this.#path.id, { after: seq, turn: this.number, signal })) {
      if (item.type === "pruned" || item.type === "synced") {
        if (item.type === "pruned" || !seen) await this.#expectMore(seq, signal);
        continue;
      }
      if ("seq" in item) [seq, seen] = [item.seq, true];
      yield item;
      if (item.type === "turn.ended") return;
    }
  }

  #page(after: number, signal?: AbortSignal): Promise<Schemas["JournalPage"]> {
    const params = { path: { id: this.#path.id }, query: { after, turn: this.number, limit: 1 } };
    const { api } = this.#connection;
    return this.#connection.repeatable((init) => api.GET("/v1/rooms/{id}/journal", { ...init, params }), { signal });
  }

  /** Throws if the turn's end will never come. */
  async #expectMore(after: number, signal?: AbortSignal): Promise<void> {
    const status = await this.status({ signal });
    if (!hasEnded(status) || status.stored === false || (await this.#page(after, signal)).entries.length > 0) return;
    const detail = `turn ${this.number} has ended, and the journal keeps no more of it`;
    throw new RoomhostError({ code: "not_found", detail, retryable: false });
  }

  status(options?: Abortable): Promise<TurnStatus> {
    const { api } = this.#connection;
    const params = { path: this.#path };
    return this.#connection.repeatable((init) => api.GET("/v1/rooms/{id}/turns/{n}", { ...init, params }), options);
  }

  /** Waits for its end. A turn that failed or was cancelled has an outcome too. */
  async outcome({ signal = this.#signal }: Abortable = {}): Promise<Outcome> {
    const status = await this.status({ signal });
    if (hasEnded(status)) return status;
    try {
      const items = this.follow({ signal });
      while (!(await items.next()).done);
    } catch (error) {
      // A reset erases the entries, and leaves the outcome.
      if (!(error instanceof RoomhostError && error.code === "not_found")) throw error;
    }
    return (await this.status({ signal })) as Outcome;
  }

  /** Gives the running turn more words. */
  async steer(prompt: string, options?: Abortable): Promise<void> {
    const { api } = this.#connection;
    const request = { params: { path: this.#path }, body: { prompt } };
    await this.#connection.once((init) => api.POST("/v1/rooms/{id}/turns/{n}/steer", { ...init, ...request }), options);
  }

  /** False if it had already ended. */
  async cancel(options?: Abortable): Promise<boolean> {
    const { api } = this.#connection;
    const params = { path: this.#path };
    const answer = await this.#connection.repeatable(
      (init) => api.POST("/v1/rooms/{id}/turns/{n}/cancel", { ...init, params }),
      options,
    );
    return answer.cancelled;
  }

  /** What it changed, or has changed so far. The room needs `checkpoints`. */
  diff({ signal, ...query }: { patch?: boolean } & Abortable = {}): Promise<Diff> {
    const { api } = this.#connection;
    const params = { path: this.#path, query };
    return this.#connection.repeatable((init) => api.GET("/v1/rooms/{id}/turns/{n}/diff", { ...init, params }), { signal });
  }
}
