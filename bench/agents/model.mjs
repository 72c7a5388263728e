// The model that all contenders share, and when their requests reach it.
import * as fs from "node:fs";
import { inCheckout, newPort } from "../stage.mjs";

/** @typedef {{atMs: number, mark?: string, tools: number, answers: number}} Arrival */

export class Model {
  id = "scripted";
  key = "dummy";
  /** So large that no agent compacts the long conversation. */
  contextWindow = 1_000_000;
  maxTokens = 16_384;
  #marks = 0;

  /** @param {number} port @param {number | undefined} pid @param {string} log */
  constructor(port, pid, log) {
    this.url = `http://127.0.0.1:${port}/v1`;
    this.pid = pid;
    this.log = log;
  }

  /** @param {import("../stage.mjs").Stage} stage */
  static async start(stage) {
    const port = newPort();
    const script = inCheckout("bench/servers/timed-model.mjs");
    const { pid } = await stage.serve(port, [process.execPath, script, String(port)]);
    return new Model(port, pid, stage.logOf(port));
  }

  /**
   * The milliseconds until a turn's first request has arrived, and how many earlier answers it holds.
   * @param {(mark: string) => Promise<unknown>} runTurn Puts the mark into its prompt.
   */
  async firstRequest(runTurn) {
    const mark = `mark-${++this.#marks}`;
    // Unlike `performance.now()`, this clock is the same in every process.
    const beganMs = Number(process.hrtime.bigint()) / 1e6;
    await runTurn(mark);
    const lines = fs.readFileSync(this.log, "utf8").match(/^\{.*\}$/gm) ?? [];
    /** @type {Arrival[]} */
    const arrivals = lines.map((line) => JSON.parse(line));
    // A request for a title quotes the prompt too, but offers no tools.
    const first = arrivals.find((arrival) => arrival.mark === mark && arrival.tools > 0);
    if (!first) throw new Error(`no request with tools had the prompt ${mark}`);
    return { ms: first.atMs - beganMs, answers: first.answers };
  }
}
