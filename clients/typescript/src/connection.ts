// Requests to a node: the token, deadlines and retries.
import createClient, { type Client, defaultPathSerializer } from "openapi-fetch";
import { RoomhostError, errorIn, noAnswer } from "./error.js";
import type { paths } from "./schema.js";
import type { Abortable } from "./types.js";

export interface Options {
  /** The node, as in `http://127.0.0.1:7420`. */
  url: string;
  /** A function is called for the first request, and again once the node refuses what it gave. */
  token: string | (() => string | Promise<string>);
  /** For how long a request or a stream is tried again while the node is away or full. A minute by default. */
  retryForMs?: number;
  /** The deadline of one request, and the longest silence on a stream. A minute by default. */
  timeoutMs?: number;
  fetch?: (request: Request) => Promise<Response>;
}

export type Api = Client<paths, `application/${string}json`>;

type Call<T> = (init: { signal: AbortSignal; fetch: (request: Request) => Promise<Response> }) => Promise<{
  data?: T;
  error?: unknown;
  response: Response;
}>;

/** A URL drops such a segment, and would then name another route. */
function checkedPath(path: string, parameters: Record<string, unknown>): string {
  for (const [name, value] of Object.entries(parameters))
    if (/^\.{0,2}$/.test(String(value))) throw new TypeError(`${name} cannot be "${String(value)}"`);
  return defaultPathSerializer(path, parameters);
}

function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}

/** One run of failures. */
export class Retries {
  #since: number | undefined;
  #delayMs = 100;
  #renewed = false;

  constructor(
    private readonly options: Options,
    private readonly repeatable: boolean,
  ) {}

  /** Waits until the next attempt is due, or throws if there is to be none. */
  async after(error: unknown, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    if (!(error instanceof RoomhostError)) throw error;
    if (error.status === 401 && typeof this.options.token === "function" && !this.#renewed) {
      this.#renewed = true;
      return;
    }
    const passing = error.code === "unavailable" || error.code === "at_capacity";
    const leftMs = (this.#since ??= Date.now()) + (this.options.retryForMs ?? 60_000) - Date.now();
    if (!passing || !(error.retryable || this.repeatable) || leftMs <= 0) throw error;
    await pause(Math.min(this.#delayMs * (0.5 + Math.random() / 2), leftMs), signal);
    signal?.throwIfAborted();
    this.#delayMs = Math.min(2 * this.#delayMs, 2000);
  }
}

export class Connection {
  readonly api: Api;
  readonly timeoutMs: number;
  readonly #options: Options;
  #token: Promise<string> | undefined;

  constructor(options: Options) {
    if (!/^https?:\/\//i.test(options.url)) throw new TypeError("url must begin with http:// or https://");
    this.#options = options;
    this.timeoutMs = options.timeoutMs ?? 60_000;
    this.api = createClient({ baseUrl: options.url, fetch: this.#fetch, pathSerializer: checkedPath });
  }

  async #newToken(): Promise<string> {
    const given = this.#options.token;
    const token: unknown = typeof given === "function" ? await given() : given;
    // The error of a header that cannot be set would show it.
    if (typeof token !== "string" || !/^[ -~]+\s*$/.test(token)) throw new RangeError("token must be one line of ASCII");
    return token;
  }

  readonly #fetch = async (request: Request): Promise<Response> => {
    const token = (this.#token ??= this.#newToken());
    const forget = (): void => {
      if (this.#token === token) this.#token = undefined;
    };
    token.catch(forget);
    request.headers.set("Authorization", `Bearer ${await token}`);
    const send = this.#options.fetch ?? fetch;
    const response = await send(request);
    if (response.status === 401) forget();
    return response;
  };

  retries(repeatable: boolean): Retries {
    return new Retries(this.#options, repeatable);
  }

  /** Gives the answer's body, or throws. */
  async attempt<T>(call: Call<T>, signal?: AbortSignal): Promise<T> {
    const deadline = new AbortController();
    const timer = setTimeout(() => {
      deadline.abort(noAnswer(`the node did not answer within ${this.timeoutMs} ms`));
    }, this.timeoutMs);
    const progress = { sent: false };
    try {
      const { data, error, response } = await call({
        signal: AbortSignal.any(signal ? [signal, deadline.signal] : [deadline.signal]),
        fetch: (request) => ((progress.sent = true), this.#fetch(request)),
      });
      if (!response.ok) throw errorIn(response, error);
      return data as T;
    } catch (error) {
      // That is how fetch fails. Before it, a TypeError is the caller's mistake.
      throw progress.sent && error instanceof TypeError ? noAnswer(`no answer from ${this.#origin}`, error) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  get #origin(): string {
    return new URL(this.#options.url).origin;
  }

  /** For a request that does no harm if it arrives twice. */
  repeatable<T>(call: Call<T>, { signal }: Abortable = {}): Promise<T> {
    return this.#send(call, this.retries(true), signal);
  }

  /** It is sent again only if the node says that it did not run. */
  once<T>(call: Call<T>, { signal }: Abortable = {}): Promise<T> {
    return this.#send(call, this.retries(false), signal);
  }

  async #send<T>(call: Call<T>, retries: Retries, signal?: AbortSignal): Promise<T> {
    for (;;) {
      try {
        return await this.attempt(call, signal);
      } catch (error) {
        await retries.after(error, signal);
      }
    }
  }
}

/** The items of each page in turn. `read` gives a page's items and the cursor of the next. */
export async function* paged<Item, Cursor>(
  read: (cursor: Cursor | undefined) => Promise<[Item[], Cursor | null]>,
): AsyncGenerator<Item, void> {
  for (let cursor: Cursor | null | undefined; cursor !== null; ) {
    const [items, next]: [Item[], Cursor | null] = await read(cursor);
    yield* items;
    cursor = next;
  }
}
