// What a call costs the node in instructions, as Callgrind counts them.
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { promisify } from "node:util";
import { RoomhostNode } from "../contenders.mjs";
import { newFigures, row, targetTable } from "../figures.mjs";
import { Stage, built } from "../stage.mjs";

const mostForALoneCall = 60_000;

/** A node under Callgrind, which counts in all of its threads and in none of its children. */
class CountedNode {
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
   */
  static async start(stage, warmingCalls) {
    const profile = stage.path("callgrind.out");
    const node = await RoomhostNode.start(stage, {}, "state", {
      under: ["valgrind", "--tool=callgrind", "--instr-atstart=no", `--callgrind-out-file=${profile}`],
      env: { LD_PRELOAD: built("bench-pidfd.so") },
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
    // It would wait in vain to hear of its server's exit: see programs/pidfd.cpp.
    counted.node.child.kill("SIGKILL");
    return {
      tables: targetTable([
        row("instructions for a lone call", lone, "", mostForALoneCall),
        row("for a call with 32 in flight", busy, ""),
      ]),
    };
  });
