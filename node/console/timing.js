// Ways to wait.

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function untilVisible() {
  if (!document.hidden) return;
  await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

/** Something that happens again and again. */
export class Occasion {
  #target = new EventTarget();

  /** @returns {Promise<unknown>} */
  next() {
    return new Promise((resolve) => this.#target.addEventListener("now", resolve, { once: true }));
  }

  happen() {
    this.#target.dispatchEvent(new Event("now"));
  }
}

/**
 * Runs `task` once at a time, with a rest in between. Calls that come meanwhile share the next run.
 * @param {() => Promise<void>} task @param {number} restMs @returns {() => Promise<void>}
 */
export function coalesced(task, restMs) {
  /** @type {Promise<unknown>} */
  let rested = Promise.resolve();
  /** @type {Promise<void> | undefined} */
  let next;
  const rest = () => pause(restMs);
  const run = () => {
    next = undefined;
    const running = task();
    rested = running.then(rest, rest);
    return running;
  };
  return () => (next ??= rested.then(run));
}
