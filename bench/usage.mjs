// What one process has used, without its children, as /proc says.
import * as fs from "node:fs";

/**
 * @param {string} file
 * @param {string} field
 */
function bytesIn(file, field) {
  const found = new RegExp(`^${field}:\\s+(\\d+) kB`, "m").exec(fs.readFileSync(file, "utf8"));
  if (!found) throw new Error(`${file} has no ${field}`);
  return Number(found[1]) * 1024;
}

export class Usage {
  /** @param {number | undefined} pid */
  constructor(pid) {
    this.pid = pid;
    this.folder = `/proc/${pid}`;
  }

  /** @param {string} file */
  #ofEachThread(file) {
    return fs
      .readdirSync(`${this.folder}/task`)
      .map((thread) => fs.readFileSync(`${this.folder}/task/${thread}/${file}`, "utf8"));
  }

  /** In user space and in the kernel, to the nanosecond. */
  cpuSeconds() {
    return this.#ofEachThread("schedstat").reduce((sum, line) => sum + parseInt(line), 0) / 1e9;
  }

  /** Its own, and that of the ended children that it has waited for, in steps of 10 ms. */
  coarseCpuSeconds() {
    const stat = fs.readFileSync(`${this.folder}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [user, kernel, endedUser, endedKernel] = fields.slice(11, 15).map(Number);
    return { own: (user + kernel) / 100, ended: (endedUser + endedKernel) / 100 };
  }

  resident() {
    return bytesIn(`${this.folder}/smaps_rollup`, "Rss");
  }

  /** What is its own, and not a page of a program or a library. */
  anonymous() {
    return bytesIn(`${this.folder}/smaps_rollup`, "Anonymous");
  }

  proportional() {
    return bytesIn(`${this.folder}/smaps_rollup`, "Pss");
  }

  /**
   * By how much resident memory rose at most during `work`.
   * @param {() => Promise<unknown>} work
   */
  async peakGrowth(work) {
    fs.writeFileSync(`${this.folder}/clear_refs`, "5");
    const before = this.resident();
    await work();
    return bytesIn(`${this.folder}/status`, "VmHWM") - before;
  }

  children() {
    const pids = this.#ofEachThread("children").join(" ").split(/\s+/).filter(Boolean);
    return pids.map((pid) => new Usage(Number(pid)));
  }
}
