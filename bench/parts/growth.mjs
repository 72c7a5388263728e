// The usual size and ten times that: no cost may grow faster than the job.
import { RoomhostNode, withEcho } from "../contenders.mjs";
import { count, newFigures, round, table, verdict } from "../figures.mjs";
import { Stage, linesPerMib, mib, timed } from "../stage.mjs";
import { timedStart, withSleepers } from "./start.mjs";

/**
 * @typedef {object} Dimension
 * @property {string} name
 * @property {number} usual
 * @property {Record<string, {unit: string, grows: boolean}>} costs
 * @property {(node: RoomhostNode, size: number, effort: Effort) =>
 *   Promise<() => Promise<Record<string, number>>>} prepare Gives a function that does one run.
 *
 * @typedef {import("../run.mjs").Effort} Effort
 */

/** What caches and noise may add. */
const tolerance = 1.5;
const config = {
  limits: {
    servers: 320,
    tools: 2560,
    toolsPerServer: 2560,
    catalogBytes: 8 * mib,
    pendingCalls: 1280,
    pendingBytes: 16 * mib,
    resultBytes: 128 * mib,
  },
};

/**
 * @param {RoomhostNode} node
 * @param {() => Promise<unknown>} work
 */
async function cpuMs(node, work) {
  const before = node.usage.cpuSeconds();
  await work();
  return (node.usage.cpuSeconds() - before) * 1000;
}

/**
 * @param {string} name
 * @param {number} usual
 * @param {"lines" | "times"} key
 * @returns {Dimension}
 */
const payload = (name, usual, key) => ({
  name,
  usual,
  costs: {
    "CPU for a call": { unit: "ms", grows: true },
    "peak memory": { unit: "MiB", grows: true },
  },
  async prepare(node, sizeMib, { size }) {
    await node.openRoom("bench");
    await node.load({ calls: 1 });
    const plan = { [key]: size(sizeMib * linesPerMib) };
    const peak = await node.usage.peakGrowth(() => node.load({ ...plan, calls: 1 }));
    return async () => ({
      "CPU for a call": (await node.load({ ...plan, calls: 2 })).cpuUs / 1000,
      "peak memory": peak / mib,
    });
  },
});

/** @type {Dimension[]} */
const dimensions = [
  {
    name: "tools",
    usual: 256,
    costs: {
      "CPU for a start": { unit: "ms", grows: true },
      "a listing": { unit: "ms", grows: true },
      "CPU for a call": { unit: "µs", grows: false },
    },
    async prepare(node, tools, { seconds, size }) {
      const session = await node.openRoom("bench", withEcho(size(tools)));
      const list = () => node.send(session, { id: 1, method: "tools/list" });
      const listed = JSON.parse((await list()).text).result.tools.length;
      if (listed !== size(tools)) throw new Error(`${listed} tools were listed`);
      return async () => {
        await node.admin("POST", "bench/retire");
        return {
          "CPU for a start": await cpuMs(node, () => timedStart(node, "bench")),
          "a listing": await timed(list),
          "CPU for a call": (await node.load({ inFlight: 32, seconds: seconds / 2 })).cpuUs,
        };
      };
    },
  },
  {
    name: "servers",
    usual: 32,
    costs: {
      "CPU for a start": { unit: "ms", grows: true },
      "CPU for a retirement": { unit: "ms", grows: true },
    },
    async prepare(node, servers, { size }) {
      await node.putRoom("bench", withSleepers(Array(size(servers)).fill(0)));
      return async () => ({
        "CPU for a start": await cpuMs(node, () => timedStart(node, "bench")),
        "CPU for a retirement": await cpuMs(node, () => node.admin("POST", "bench/retire")),
      });
    },
  },
  {
    name: "pending calls",
    usual: 64,
    costs: { "CPU for a call": { unit: "µs", grows: false } },
    async prepare(node, inFlight, { seconds, size }) {
      await node.openRoom("bench");
      const plan = { inFlight: size(inFlight), seconds: seconds / 2 };
      return async () => ({ "CPU for a call": (await node.load(plan)).cpuUs });
    },
  },
  payload("MiB of arguments", 1, "lines"),
  payload("MiB of result", 8, "times"),
];

/**
 * @param {Dimension} dimension
 * @param {Effort} effort
 */
const measure = ({ name, usual, costs, prepare }, effort) =>
  Stage.run(async (stage) => {
    const sides = [];
    for (const size of [usual, 10 * usual]) {
      const run = await prepare(await RoomhostNode.start(stage, config), size, effort);
      sides.push({ run, figures: newFigures() });
    }
    for (let run = 0; run < effort.runs; ++run)
      for (const side of sides)
        for (const [cost, value] of Object.entries(await side.run())) side.figures[cost].add(value);

    const [small, large] = sides.map((side) => side.figures);
    return Object.entries(costs).map(([cost, { unit, grows }], index) => {
      const ratio = large[cost].median / small[cost].median;
      const most = tolerance * (grows ? 10 : 1);
      return [
        index === 0 ? `${count(usual)} ${name}` : "",
        cost,
        small[cost].text(unit),
        large[cost].text(unit),
        `${round(ratio)}; at most ${most}: ${verdict(ratio <= most)}`,
      ];
    });
  });

/** @type {import("../run.mjs").Part} */
export async function growth(effort) {
  const rows = [["usual size", "cost", "at that size", "at ten times", "ratio"]];
  for (const dimension of dimensions) rows.push(...(await measure(dimension, effort)));
  return { tables: table(rows) };
}
