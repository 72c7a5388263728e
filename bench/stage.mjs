// What a part of the benchmark runs on: a folder, ports, and processes that end with it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { connect } from "node:net";
import { networkInterfaces, tmpdir } from "node:os";
import * as path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { onCore } from "./cores.mjs";

/**
 * @typedef {object} Plan What calls to make. Without `seconds` or `calls` it runs for an hour.
 * @property {number} [inFlight]
 * @property {number} [seconds]
 * @property {number} [calls]
 * @property {number} [secondsApart] A fixed pace, in place of one call as soon as another ends.
 * @property {number} [lines] Of 128 bytes each, in the arguments.
 * @property {number} [core] The only one that the caller runs on.
 * @property {number} [times] How often the result repeats those lines.
 *
 * @typedef {object} Measurement
 * @property {number} calls
 * @property {number} seconds
 * @property {number} medianUs
 * @property {number} p99Us
 * @property {number} slowestUs
 *
 * @typedef {import("node:child_process").ChildProcess} Child
 */

export const kib = 1024;
export const mib = 1024 * kib;
export const linesPerMib = mib / 128;

/** @param {string} name */
export const inCheckout = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));

/** @param {string} name */
export const built = (name) =>
  path.join(path.dirname(process.env.ROOMHOST ?? inCheckout("build/roomhost")), name);

export const omp = ["node_modules/@oven/bun-linux-x64/bin/bun", "node_modules/.bin/omp"].map(inCheckout);

/** @param {string} name A program that would listen on, or reach for, any network that it finds. */
export function requireOwnNetwork(name) {
  const addresses = Object.values(networkInterfaces()).flat();
  if (!process.env.BENCH_HAS_NAMESPACE || !addresses.every((address) => address?.internal))
    throw new Error(`${name} is started only in a network with nothing but loopback`);
}

/** @param {number} port */
function isListening(port) {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect").then(
    () => Boolean(socket.destroy()),
    () => false,
  );
}

/**
 * How long something takes, in milliseconds.
 * @param {() => Promise<unknown>} work
 */
export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/**
 * Does `work` for each number below `count`, several at a time.
 * @template T
 * @param {number} count
 * @param {number} atOnce
 * @param {(index: number) => Promise<T>} work
 */
export async function mapRange(count, atOnce, work) {
  /** @type {T[]} */
  const results = [];
  let next = 0;
  const worker = async () => {
    for (let index; (index = next++) < count; ) results[index] = await work(index);
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
  return results;
}

/**
 * Runs one of the benchmark's programs on a plan.
 * @param {string} program
 * @param {Plan & Record<string, unknown>} plan
 * @returns {Promise<Measurement & {cpuSeconds?: number}>}
 */
export async function runPlan(program, plan) {
  const [command, ...args] = onCore(plan.core, [built(program)]);
  const child = spawn(command, args);
  child.stdin.end(JSON.stringify(plan));
  const [output, errors] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  if (child.exitCode !== 0) throw new Error(`${program} failed: ${errors.trim()}`);
  return JSON.parse(output);
}

/** The network is the benchmark's own, so every port is free. */
let lastPort = 20_000;
export const newPort = () => ++lastPort;

export class Stage {
  folder = fs.mkdtempSync(path.join(tmpdir(), "roomhost-bench-"));
  /** @type {Set<Child>} */
  #children = new Set();

  /** @param {string} name */
  path(name) {
    return path.join(this.folder, name);
  }

  /** @param {number} port */
  logOf(port) {
    return this.path(`${port}.log`);
  }

  /** @param {string} name */
  newFolder(name) {
    fs.mkdirSync(this.path(name), { recursive: true });
    return this.path(name);
  }

  /**
   * Has a process that was just spawned end with the stage.
   * @param {Child} child
   */
  async adopt(child) {
    await once(child, "spawn");
    this.#children.add(child.on("exit", () => this.#children.delete(child)));
  }

  /**
   * Starts a server, and waits until it listens.
   * @param {number} port
   * @param {string[]} commandLine
   * @param {Record<string, string>} [env]
   */
  async serve(port, [command, ...args], env = {}) {
    const log = fs.openSync(this.logOf(port), "a");
    // Its stdin stays open, because supergateway ends with that.
    const child = spawn(command, args, {
      cwd: this.folder,
      env: { ...process.env, ...env },
      stdio: ["pipe", log, log],
    });
    fs.closeSync(log);
    await this.adopt(child);
    while (!(await isListening(port))) {
      if (!this.#children.has(child))
        throw new Error(`${command} ended: ${fs.readFileSync(this.logOf(port), "utf8")}`);
      await pause(10);
    }
    return child;
  }

  /** @param {Child} child */
  async stop(child) {
    if (!this.#children.has(child)) return;
    const insist = setTimeout(() => child.kill("SIGKILL"), 10_000);
    child.kill();
    await once(child, "exit");
    clearTimeout(insist);
  }

  async clear() {
    for (const child of [...this.#children].reverse()) await this.stop(child);
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  /**
   * @template T
   * @param {(stage: Stage) => Promise<T>} work
   */
  static async run(work) {
    const stage = new Stage();
    try {
      return await work(stage);
    } finally {
      await stage.clear();
    }
  }
}
