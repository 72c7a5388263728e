// What the contenders' processes use. The benchmark has its own pids, so theirs are all but its own
// and the model's, wherever in the tree they are.
import * as fs from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { Usage } from "../usage.mjs";

export class Processes {
  /** @param {number | undefined} modelPid */
  constructor(modelPid) {
    if (process.pid !== 1) throw new Error("the benchmark is not in a process namespace of its own");
    this.others = [process.pid, modelPid];
  }

  /**
   * @template T
   * @param {(usage: Usage) => T} read
   */
  #ofEach(read) {
    const pids = fs.readdirSync("/proc").map(Number).filter((pid) => pid && !this.others.includes(pid));
    return pids.flatMap((pid) => {
      try {
        return [read(new Usage(pid))];
      } catch (error) {
        const hasEnded = ["ENOENT", "ESRCH"].includes(String(/** @type {NodeJS.ErrnoException} */ (error).code));
        if (hasEnded) return [];
        throw error;
      }
    });
  }

  proportional() {
    return this.#ofEach((usage) => usage.proportional()).reduce((sum, bytes) => sum + bytes, 0);
  }

  /** With those that have ended, whose time has passed to their parents. */
  cpuSeconds() {
    const { ended } = new Usage(process.pid).coarseCpuSeconds();
    return this.#ofEach((usage) => usage.coarseCpuSeconds()).reduce((sum, each) => sum + each.own + each.ended, ended);
  }

  programs() {
    return this.#ofEach((usage) => fs.readlinkSync(`${usage.folder}/exe`));
  }

  /**
   * An agent works on after its answer, which should not slow the next one's turn.
   * @param {number} mostSeconds
   */
  async untilQuiet(mostSeconds) {
    const deadline = performance.now() + mostSeconds * 1000;
    for (let busy = true; busy && performance.now() < deadline; ) {
      const before = this.cpuSeconds();
      await pause(100);
      busy = this.cpuSeconds() - before > 0.015;
    }
  }
}
