// What a call costs the node in instructions, as Callgrind counts them.
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { promisify } from "node:util";
import { RoomhostNode } from "../contenders.mjs";
import { newFigures, row, targetTable } from "../figures.mjs";
import { Stage, built, newPort } from "../stage.mjs";

const mostForALoneCall = 60_000;

/** A node under Callgrind, which counts in all of its threads and in none of its children. */
export class CountedNode {
  #dumps = 0;

  /**
   * @param {RoomhostNode} node
   * @param {string} profile Callgrind adds the number of each dump to this name.
   */
  constructor(node, profile) {
    this.node = node;
    this.profile = profile;
  }

  /**
   * @param {Stage} stage
   * @param {number} warmingCalls
   * @param {Record<string, string>} [env]
   */
  static async start(stage, warmingCalls, env = {}) {
    const profile = stage.path(`callgrind-${newPort()}.out`);
    const node = await RoomhostNode.start(stage, {}, undefined, {
      under: ["valgrind", "--tool=callgrind", "--instr-atstart=no", `--callgrind-out-file=${profile}`],
      env: { ...env, LD_PRELOAD: built("bench-pidfd.so") },
    });
    await node.openRoom("bench");
    // Until the node has all the events that it keeps for replay, it drops none.
    await node.load({ inFlight: 32, calls: warmingCalls });
    const counted = new CountedNode(node, profile);
    await counted.#command("instrumentation", "on");
    return counted;
  }

  /** @param {string[]} words */
  #command(...words) {
    return promisify(execFile)("vgdb", [`--pid=${this.node.child.pid}`, ...words]);
  }

  /** @param {import("../stage.mjs").Plan} plan */
  async instructionsPerCall(plan) {
    await this.#command("zero");
    const { calls } = await this.node.load(plan);
    await this.#command("dump");
    const dump = fs.readFileSync(`${this.profile}.${++this.#dumps}`, "utf8");
    return Number(dump.match(/^totals: (\d+)/m)?.[1]) / calls;
  }

  /** It would wait in vain to hear of its server's exit: see programs/pidfd.cpp. */
  kill() {
    this.node.child.kill("SIGKILL");
  }
}

/** @type {import("../run.mjs").Part} */
export const instructions = ({ runs, amount }) =>
  Stage.run(async (stage) => {
    const counted = await CountedNode.start(stage, amount(10_000));
    const { lone, busy } = newFigures();
    for (let run = 0; run < runs; ++run) {
      lone.add(await counted.instructionsPerCall({ calls: amount(2000) }));
      busy.add(await counted.instructionsPerCall({ inFlight: 32, calls: amount(4000) }));
    }
    counted.kill();
    return {
      tables: targetTable([
        row("instructions for a lone call", lone, "", mostForALoneCall),
        row("for a call with 32 in flight", busy, ""),
      ]),
    };
  });
