// The node's HTTP API. Paths are relative, so that the console also works behind a proxy's prefix.
/** @import { Problem } from "./types.js" */
import { parseExactly } from "./format.js";
import { Occasion, pause, untilVisible } from "./timing.js";

const firstRetryMs = 250;
const longestRetryMs = 5000;
const probeRestMs = 3000;
const probeTimeoutMs = 10_000;
/** A browser has six connections to a host. Three carry streams, and one stays free for the rest. */
const mostHeld = 2;
const glimpseMs = 500;

/** The node answers again, after it did not. */
export const nodeReturn = new Occasion();

export class ApiError extends Error {
  /** @param {Problem} problem @param {number} [status] */
  constructor({ code, detail }, status) {
    super(detail);
    this.code = code;
    this.detail = detail;
    this.status = status;
  }
}

/** @param {unknown} error @returns {Problem} */
export function problemOf(error) {
  return error instanceof ApiError
    ? { code: error.code, detail: error.detail }
    : { code: "console_error", detail: `the console itself failed (${error})` };
}

/**
 * A broken connection is a TypeError, as a script's mistake is, so it is named where it happens.
 * @template T @param {Promise<T>} transfer @param {AbortSignal} [signal]
 */
export async function overNetwork(transfer, signal) {
  try {
    return await transfer;
  } catch (error) {
    signal?.throwIfAborted();
    throw new ApiError({ code: "unreachable", detail: `the node did not answer (${error})` });
  }
}

/**
 * Reads no more of a body than its first bytes, as text.
 * @param {Response} response @param {number} most @param {AbortSignal} signal
 */
export async function startOf(response, most, signal) {
  const reader = response.body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  for (let left = most; reader; ) {
    const { value: piece } = await overNetwork(reader.read(), signal);
    if (!piece) break;
    text += decoder.decode(piece.subarray(0, left), { stream: true });
    left -= piece.length;
    if (left >= 0) continue;
    reader.cancel().catch(() => {});
    return { text, cut: true };
  }
  return { text, cut: false };
}

/** @param {string} id */
export const roomPath = (id) => `v1/rooms/${encodeURIComponent(id)}`;

/**
 * @typedef {object} Asking
 * @property {string | object} [body] Text and files are sent as they are.
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 *
 * @typedef {object} Follower
 * @property {AbortSignal} signal
 * @property {(last?: string) => string | Promise<string>} [after] The id to go on from, given the last heard.
 * @property {boolean} [oneWindow] Whether only one window may keep such a stream open.
 * @property {() => void} opened
 * @property {(data: any, name?: string) => void} heard
 * @property {(problem: Problem) => void} lost
 */

export class Api {
  #token;
  #refused;
  #held = 0;
  /** Aborted, and replaced, when the node is found not to answer. */
  #silence = new AbortController();

  /** @param {string} token @param {() => void} refused Called when the token does not work. */
  constructor(token, refused) {
    this.#token = token;
    this.#refused = refused;
  }

  /** @param {string} method @param {string} path @param {Asking} [asking] */
  async send(method, path, { body, headers, signal } = {}) {
    const sending = fetch(path, {
      method,
      signal,
      cache: "no-store",
      headers: { authorization: `Bearer ${this.#token}`, ...headers },
      body: typeof body === "object" && !(body instanceof Blob) ? JSON.stringify(body) : body,
    });
    const response = await overNetwork(sending, signal);
    if (response.ok) return response;
    if (response.status === 401) this.#refused();
    const fromProxy = { code: `http_${response.status}`, detail: response.statusText };
    throw new ApiError({ ...fromProxy, ...(await response.json().catch(() => ({}))) }, response.status);
  }

  /** @param {string} method @param {string} path @param {Asking} [asking] */
  async text(method, path, asking) {
    return overNetwork((await this.send(method, path, asking)).text(), asking?.signal);
  }

  /** Gives up if the node stops answering. @param {string} path @param {AbortSignal} [signal] */
  read(path, signal) {
    const reasons = signal ? [signal, this.#silence.signal] : [this.#silence.signal];
    return this.text("GET", path, { signal: AbortSignal.any(reasons) });
  }

  /** @param {string} path @param {AbortSignal} [signal] */
  async get(path, signal) {
    return JSON.parse(await this.read(path, signal));
  }

  /** Runs a request that may last long, unless all others would then wait. @param {() => Promise<unknown>} request */
  async hold(request) {
    if (this.#held >= mostHeld) {
      const detail = "the browser has no connection to spare; cancel a call, or wait for one";
      throw new ApiError({ code: "at_capacity", detail });
    }
    this.#held++;
    try {
      await request();
    } finally {
      this.#held--;
    }
  }

  /** A frozen node, or one behind a dead link, breaks no connection. This breaks them for it. */
  async probe() {
    const detail = `the node has not answered for ${probeTimeoutMs / 1000} seconds`;
    const giveUp = () => {
      this.#silence.abort(new ApiError({ code: "no_answer", detail }));
      this.#silence = new AbortController();
    };
    for (;;) {
      await untilVisible();
      const timer = setTimeout(giveUp, probeTimeoutMs);
      await this.read("healthz").catch(() => {});
      clearTimeout(timer);
      await pause(probeRestMs);
    }
  }

  /**
   * Follows a stream until the signal is aborted. It lets go while the page is hidden, because a
   * browser has only six connections to a host for all of its tabs.
   * @param {string} path @param {Follower} follower
   */
  async follow(path, { signal, after, oneWindow, opened, heard, lost }) {
    let last;
    let retryMs = firstRetryMs;
    let broken = false;
    while (!signal.aborted) {
      await untilVisible();
      const left = new AbortController();
      const leave = () => left.abort();
      document.addEventListener("visibilitychange", leave);
      const ended = AbortSignal.any([signal, left.signal, this.#silence.signal]);
      try {
        const response = await this.send("GET", path, {
          headers: { accept: "text/event-stream", ...(after && { "last-event-id": await after(last) }) },
          signal: ended,
        });
        retryMs = firstRetryMs;
        if (broken) nodeReturn.happen();
        broken = false;
        if (oneWindow) claimOrLeave(ended, leave);
        opened();
        for await (const { id, name, data } of eventsOf(response, ended)) {
          last = id ?? last;
          heard(data, name);
        }
      } catch (error) {
        broken = !signal.aborted && !left.signal.aborted;
        if (broken) lost(problemOf(error));
      }
      leave(); // The stream is still open if `heard` threw.
      document.removeEventListener("visibilitychange", leave);
      await pause(retryMs);
      retryMs = Math.min(retryMs * 2, longestRetryMs);
    }
  }
}

/**
 * Two windows with three streams each would leave no connection for anything else. So one keeps its third
 * open, and another only looks in on its own, again and again.
 * @param {AbortSignal} ended @param {() => void} leave
 */
function claimOrLeave(ended, leave) {
  const untilEnded = () => ended.aborted || new Promise((resolve) => ended.addEventListener("abort", resolve));
  navigator.locks?.request("stream", { signal: AbortSignal.timeout(glimpseMs) }, untilEnded).catch(leave);
}

/**
 * Reads the node's server-sent events. EventSource would do this, but cannot send a token.
 * @param {Response} response @param {AbortSignal} signal
 * @returns {AsyncGenerator<{ id?: string, name?: string, data: unknown }>}
 */
async function* eventsOf(response, signal) {
  const reader = response.body?.pipeThrough(new TextDecoderStream(), { signal }).getReader();
  let unread = "";
  let id;
  let name;
  while (reader) {
    const { value: piece } = await overNetwork(reader.read(), signal);
    if (piece === undefined) return;
    const lines = piece.split("\n");
    lines[0] = unread + lines[0];
    unread = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("id: ")) id = line.slice(4);
      if (line.startsWith("event: ")) name = line.slice(7);
      if (line.startsWith("data: ")) yield { id, name, data: parseExactly(line.slice(6)) };
      if (line === "") name = undefined;
    }
  }
}
