// The node's HTTP API. Paths are relative, so that the console also works behind a proxy's prefix.
/** @import { Problem, RoomEvent } from "./types.js" */

const firstRetryMs = 250;
const longestRetryMs = 5000;

export class ApiError extends Error {
  /** @param {Problem} problem */
  constructor({ code, detail }) {
    super(detail);
    this.code = code;
    this.detail = detail;
  }
}

/** @param {unknown} error @returns {Problem} */
export function problemOf(error) {
  return error instanceof ApiError
    ? { code: error.code, detail: error.detail }
    : { code: "unreachable", detail: `the node did not answer (${error})` };
}

/** @param {string} id */
export const roomPath = (id) => `v1/rooms/${encodeURIComponent(id)}`;

/**
 * @typedef {object} Asking
 * @property {string | object} [body] Text is sent as it is.
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 *
 * @typedef {object} Follower
 * @property {AbortSignal} signal
 * @property {boolean} replay Whether to begin with what is kept, and to resume where it broke off.
 * @property {() => void} opened
 * @property {(event: RoomEvent) => void} heard
 * @property {(problem: Problem) => void} lost
 */

export class Api {
  #token;
  #refused;

  /** @param {string} token @param {() => void} refused Called when the token does not work. */
  constructor(token, refused) {
    this.#token = token;
    this.#refused = refused;
  }

  /** @param {string} method @param {string} path @param {Asking} [asking] */
  async send(method, path, { body, headers, signal } = {}) {
    const response = await fetch(path, {
      method,
      signal,
      cache: "no-store",
      headers: { authorization: `Bearer ${this.#token}`, ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    if (response.ok) return response;
    if (response.status === 401) this.#refused();
    const fromProxy = { code: `http_${response.status}`, detail: response.statusText };
    throw new ApiError({ ...fromProxy, ...(await response.json().catch(() => ({}))) });
  }

  /** @param {string} path @param {AbortSignal} [signal] */
  async get(path, signal) {
    return (await this.send("GET", path, { signal })).json();
  }

  /**
   * Follows a stream until the signal is aborted. It lets go while the page is hidden, because a
   * browser has only six connections to a host for all of its tabs.
   * @param {string} path @param {Follower} follower
   */
  async follow(path, { signal, replay, opened, heard, lost }) {
    let last = "0";
    let retryMs = firstRetryMs;
    while (!signal.aborted) {
      if (document.hidden) await visibilityChange();
      const hidden = new AbortController();
      const leave = () => hidden.abort();
      document.addEventListener("visibilitychange", leave);
      try {
        const response = await this.send("GET", path, {
          headers: replay ? { "last-event-id": last } : {},
          signal: AbortSignal.any([signal, hidden.signal]),
        });
        retryMs = firstRetryMs;
        opened();
        for await (const { id, event } of eventsOf(response)) {
          last = id ?? last;
          heard(event);
        }
      } catch (error) {
        if (!signal.aborted && !hidden.signal.aborted) lost(problemOf(error));
      }
      document.removeEventListener("visibilitychange", leave);
      await pause(retryMs);
      retryMs = Math.min(retryMs * 2, longestRetryMs);
    }
  }
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const visibilityChange = () =>
  new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));

/**
 * Reads the node's server-sent events. EventSource would do this, but cannot send a token.
 * @param {Response} response @returns {AsyncGenerator<{ id?: string, event: RoomEvent }>}
 */
export async function* eventsOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  let id;
  for (let piece; reader && (piece = (await reader.read()).value) !== undefined; ) {
    const lines = piece.split("\n");
    lines[0] = unread + lines[0];
    unread = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("id: ")) id = line.slice(4);
      if (line.startsWith("data: ")) yield { id, event: JSON.parse(line.slice(6)) };
    }
  }
}
