// roomhost, the floor and the peers, side by side.
import { drawChart } from "../chart.mjs";
import { contenders } from "../contenders.mjs";
import { newFigures, round, table, verdict } from "../figures.mjs";
import { Stage, linesPerMib, mib } from "../stage.mjs";

/**
 * @typedef {Record<string, import("../figures.mjs").Figure>} Figures
 * @typedef {import("../gateway.mjs").Gateway} Gateway
 * @typedef {import("../run.mjs").Effort} Effort
 */

const resultMib = 8;
const measures = {
  latency: "median latency, 1 in flight, µs",
  rate: "calls/s, 32 in flight",
  cpu: "CPU per call, 32 in flight, µs",
  loneCpu: "CPU per call, 1 in flight, µs",
  large: "an 8 MiB result, ms",
  largeCpu: "its CPU, ms",
  largeMemory: "its peak memory, MiB",
  idle: "idle memory not mapped from files, MiB",
  resident: "with the pages of its files",
};

/**
 * Memory comes first, before any load has grown the heap.
 * @param {Gateway} gateway
 * @param {Effort} effort
 * @param {Figures} figures
 */
async function measureFresh(gateway, { seconds, size }, figures) {
  await gateway.load({ calls: 1 });
  figures.idle.add(gateway.usage.anonymous() / mib);
  figures.resident.add(gateway.usage.resident() / mib);

  const times = size(resultMib * linesPerMib);
  const peak = await gateway.usage.peakGrowth(() => gateway.load({ calls: 1, times }));
  figures.largeMemory.add(peak / mib);
  const large = await gateway.load({ calls: 7, seconds, times });
  figures.large.add(large.medianUs / 1000);
  figures.largeCpu.add(large.cpuUs / 1000);

  // Node's compiler needs some thousands of calls to warm up.
  await gateway.load({ inFlight: 32, calls: 20_000, seconds: 3 * seconds });
}

/**
 * @param {Gateway} gateway
 * @param {number} seconds
 * @param {Figures} figures
 */
async function measureSmallCalls(gateway, seconds, figures) {
  const lone = await gateway.load({ seconds });
  figures.latency.add(lone.medianUs);
  figures.loneCpu.add(lone.cpuUs);
  const busy = await gateway.load({ inFlight: 32, seconds });
  figures.rate.add(busy.calls / busy.seconds);
  figures.cpu.add(busy.cpuUs);
}

/**
 * One run, with a new process of each gateway. They take short turns at the small calls, since a
 * shared machine's speed changes within seconds.
 * @param {Stage} stage
 * @param {Effort} effort
 * @param {Record<string, Figures>} all
 */
async function runOnce(stage, effort, all) {
  const running = [];
  for (const [name, start] of Object.entries(contenders)) {
    const gateway = await start(stage);
    await measureFresh(gateway, effort, all[name]);
    running.push({ name, gateway, turns: newFigures() });
  }
  for (let turn = 0; turn < effort.runs; ++turn)
    for (const { gateway, turns } of running)
      await measureSmallCalls(gateway, 0.4 * effort.seconds, turns);
  for (const { name, turns } of running)
    for (const [key, figure] of Object.entries(turns)) all[name][key].add(figure.median);
}

/** @param {Record<string, Figures>} all */
function targets({ roomhost, floor, ...peers }) {
  const ours = (/** @type {string} */ key) => roomhost[key].median;
  const overFloor = (/** @type {string} */ key) => ours(key) / floor[key].median;
  /**
   * @param {string} key
   * @param {number} least
   */
  const againstPeer = (key, least) => {
    const ratios = Object.values(peers).map((peer) => peer[key].median / ours(key));
    const lead = Math.min(...ratios.map((ratio) => (key === "rate" ? 1 / ratio : ratio)));
    return `${round(lead)} times better; at least ${least}: ${verdict(lead >= least)}`;
  };
  /**
   * @param {number} value
   * @param {string} unit
   * @param {number} most
   */
  const atMost = (value, unit, most) =>
    `${round(value)} ${unit}; at most ${most}: ${verdict(value <= most)}`;
  const extraLatency = ours("latency") - floor.latency.median;
  const share = overFloor("rate") * 100;
  return table([
    ["target", "against the better peer", "against the floor"],
    ["median latency", againstPeer("latency", 4), atMost(extraLatency, "µs more", 40)],
    ["calls/s", againstPeer("rate", 8), `${round(share)}%; at least 60: ${verdict(share >= 60)}`],
    ["CPU per call, 32 in flight", againstPeer("cpu", 15), atMost(overFloor("cpu"), "times", 2)],
    ["an 8 MiB result", againstPeer("large", 5), atMost(overFloor("large"), "times", 1.5)],
    ["its peak memory", "", atMost(ours("largeMemory") / resultMib, "times its size", 3)],
    ["idle memory", againstPeer("idle", 7), ""],
  ]);
}

/** @type {import("../run.mjs").Part} */
export async function gateways(effort) {
  const names = Object.keys(contenders);
  const all = Object.fromEntries(names.map((name) => [name, newFigures()]));
  for (let run = 0; run < effort.runs; ++run)
    await Stage.run((stage) => runOnce(stage, effort, all));

  const rows = Object.entries(measures).map(([key, title]) => [
    title,
    ...names.map((name) => all[name][key].text()),
  ]);
  const charted = /** @type {const} */ ([
    ["latency", measures.latency],
    ["rate", `${measures.rate} (more is better)`],
    ["cpu", measures.cpu],
    ["idle", measures.idle],
    ["large", measures.large],
    ["largeMemory", "peak memory for that result, MiB"],
  ]);
  return {
    tables: `${table([["", ...names], ...rows])}\n\n${targets(all)}`,
    chart: drawChart(
      charted.map(([key, title]) => ({ title, bars: names.map((name) => [name, all[name][key]]) })),
    ),
  };
}
