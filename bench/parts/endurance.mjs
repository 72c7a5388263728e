// Ten million calls through one node.
import * as fs from "node:fs";
import { contenders } from "../contenders.mjs";
import { count, newFigures, row, targetTable } from "../figures.mjs";
import { Stage, mib } from "../stage.mjs";

const stretches = 20;

/** @type {import("../run.mjs").Part} */
export const endurance = ({ amount }) =>
  Stage.run(async (stage) => {
    const calls = amount(10_000_000 / stretches);
    const node = await contenders.roomhost(stage);
    const { warm, later, growth, rate } = newFigures();
    for (let stretch = 0; stretch < stretches; ++stretch) {
      const measured = await node.load({ inFlight: 32, calls });
      rate.add(measured.calls / measured.seconds);
      (stretch === 0 ? warm : later).add(node.usage.resident() / mib);
      fs.truncateSync(stage.logOf(node.port));
    }
    growth.add(node.usage.resident() / mib - warm.median);
    return {
      tables: targetTable([
        row(`memory after the first ${count(calls)} calls`, warm, "MiB"),
        row(`after each ${count(calls)} more`, later, "MiB"),
        row(`growth from there to ${count(calls * stretches)}`, growth, "MiB", 1),
        row("calls", rate, "a second"),
      ]),
    };
  });
