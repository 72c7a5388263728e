import { type Api, type Connection, paged } from "./connection.js";
import { RoomhostError } from "./error.js";
import { type FollowOptions, follow } from "./follow.js";
import { Turn } from "./turn.js";
import type {
  Abortable,
  Answer,
  Diff,
  Entry,
  JournalItem,
  Question,
  RoomSpec,
  RoomStatus,
  Schemas,
  Scope,
  TurnStatus,
  Usage,
} from "./types.js";

export interface PromptOptions extends Omit<Schemas["TurnRequest"], "prompt">, Abortable {
  /** A prompt with the key of an earlier one joins that turn. By default each call has its own, for its retries. */
  idempotencyKey?: string;
}

// randomUUID is missing from a page that came over plain HTTP.
const randomKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** A room, which need not exist yet. */
export class Room {
  readonly id: string;
  readonly #connection: Connection;
  readonly #api: Api;
  readonly #params: { path: { id: string } };

  /** @internal */
  constructor(connection: Connection, id: string) {
    this.id = id;
    this.#connection = connection;
    this.#api = connection.api;
    this.#params = { path: { id } };
  }

  /** Creates it, or replaces its spec. Only a new room's status has `token`. */
  put(spec: RoomSpec, options?: Abortable): Promise<RoomStatus> {
    const request = { params: this.#params, body: spec };
    return this.#connection.once((init) => this.#api.PUT("/v1/rooms/{id}", { ...init, ...request }), options);
  }

  status(options?: Abortable): Promise<RoomStatus> {
    const params = this.#params;
    return this.#connection.repeatable((init) => this.#api.GET("/v1/rooms/{id}", { ...init, params }), options);
  }

  async delete(options?: Abortable): Promise<void> {
    const params = this.#params;
    await this.#connection.once((init) => this.#api.DELETE("/v1/rooms/{id}", { ...init, params }), options);
  }

  /** A token for a browser, which opens only those scopes of this room. */
  createToken({ signal, ...body }: { scopes: Scope[]; expiresInMs?: number } & Abortable): Promise<Schemas["ScopedToken"]> {
    const request = { params: this.#params, body };
    return this.#connection.repeatable((init) => this.#api.POST("/v1/rooms/{id}/tokens", { ...init, ...request }), { signal });
  }

  /** Resolves once the turn is stored and queued. The signal also ends the following of that turn. */
  async prompt(prompt: string, { idempotencyKey = randomKey(), signal, ...more }: PromptOptions = {}): Promise<Turn> {
    const header = { "Idempotency-Key": idempotencyKey, Prefer: "respond-async" } as const;
    const request = { params: { ...this.#params, header }, body: { prompt, ...more } };
    const { turn } = await this.#connection.repeatable(
      (init) => this.#api.POST("/v1/rooms/{id}/turns", { ...init, ...request }),
      { signal },
    );
    return new Turn(this.#connection, this.id, turn, signal);
  }

  /** A turn that was begun earlier, or elsewhere. */
  turn(number: number): Turn {
    return new Turn(this.#connection, this.id, number);
  }

  /** The turns that are kept, newest first. */
  turns(options?: Abortable): AsyncGenerator<TurnStatus, void> {
    return paged(async (cursor?: string) => {
      const params = { ...this.#params, query: { cursor } };
      const page = await this.#connection.repeatable((init) => this.#api.GET("/v1/rooms/{id}/turns", { ...init, params }), options);
      return [page.turns, page.next];
    });
  }

  /** The entries that there are now, oldest first. */
  journal({ after, turn, signal }: FollowOptions & { turn?: number } = {}): AsyncGenerator<Entry, void> {
    return paged(async (cursor?: number) => {
      const params = { ...this.#params, query: { after: cursor ?? after, turn } };
      const page = await this.#connection.repeatable(
        (init) => this.#api.GET("/v1/rooms/{id}/journal", { ...init, params }),
        { signal },
      );
      return [page.entries, page.next];
    });
  }

  /** The entries that there are, one `synced`, and then all that happens, across broken links and restarts. */
  async *follow(options: FollowOptions = {}): AsyncGenerator<JournalItem, void> {
    let synced = false;
    for await (const item of follow(this.#connection, this.id, options)) {
      if (item.type !== "synced" || !synced) yield item;
      synced ||= item.type === "synced";
    }
  }

  /** Those that are open. */
  async questions(options?: Abortable): Promise<Question[]> {
    const params = this.#params;
    const open = await this.#connection.repeatable((init) => this.#api.GET("/v1/rooms/{id}/questions", { ...init, params }), options);
    return open.questions;
  }

  /** A question that is closed is `not_found`, also if an attempt that seemed lost has closed it. */
  async answer(question: number, answer: Answer, options?: Abortable): Promise<void> {
    const request = { params: { path: { id: this.id, question } }, body: answer };
    await this.#connection.repeatable(
      (init) => this.#api.POST("/v1/rooms/{id}/answers/{question}", { ...init, ...request }),
      options,
    );
  }

  /** What its models have used since it was made. */
  async usage(options?: Abortable): Promise<Usage> {
    const params = this.#params;
    const total = await this.#connection.repeatable((init) => this.#api.GET("/v1/rooms/{id}/usage", { ...init, params }), options);
    return total.usage;
  }

  /** What changed between the ends of two turns; by default, all that has. The room needs `checkpoints`. */
  diff({ signal, ...query }: { from?: number; to?: number; patch?: boolean } & Abortable = {}): Promise<Diff> {
    const params = { ...this.#params, query };
    return this.#connection.repeatable((init) => this.#api.GET("/v1/rooms/{id}/diff", { ...init, params }), { signal });
  }

  async readFile(path: string, options?: Abortable): Promise<Blob> {
    const request = { params: { path: { id: this.id, path } }, parseAs: "blob" } as const;
    // openapi-fetch gives nothing for an empty body.
    const content = await this.#connection.repeatable<Blob | undefined>(
      (init) => this.#api.GET("/v1/rooms/{id}/files/{path}", { ...init, ...request }),
      options,
    );
    if (content?.type.startsWith("application/json"))
      throw new RoomhostError({ code: "invalid_request", detail: `${path} is a folder`, retryable: false });
    return content ?? new Blob();
  }

  /** Writes it whole, and makes the folders on the way. */
  async writeFile(path: string, content: string | Blob | Uint8Array, options?: Abortable): Promise<void> {
    const request = {
      params: { path: { id: this.id, path } },
      headers: { "Content-Type": "application/octet-stream" },
      body: "",
      bodySerializer: () => content,
    };
    await this.#connection.once((init) => this.#api.PUT("/v1/rooms/{id}/files/{path}", { ...init, ...request }), options);
  }
}
