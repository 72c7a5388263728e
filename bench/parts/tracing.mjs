// The same calls with tracing off and on.
import { RoomhostNode } from "../contenders.mjs";
import { newFigures, round, table, verdict } from "../figures.mjs";
import { Stage, inCheckout, newPort } from "../stage.mjs";
import { CountedNode } from "./instructions.mjs";

const mostRatio = 1.25;

/**
 * The variables of a node with tracing off, and of one with it on.
 * @param {Stage} stage
 * @returns {Promise<Record<string, string>[]>}
 */
async function bothWays(stage) {
  const port = newPort();
  await stage.serve(port, [process.execPath, inCheckout("bench/servers/collector.mjs"), String(port)]);
  // A span that is dropped costs less, so the queue has room for a collector that shares the cores.
  return [{}, { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}`, OTEL_BSP_MAX_QUEUE_SIZE: "32768" }];
}

/** @param {RoomhostNode} node */
async function requireNoDrops(node) {
  const dropped = /^roomhost_spans_dropped_total\S* [^0].*/m.exec(await node.metrics());
  if (dropped) throw new Error(`the figures would flatter tracing: ${dropped[0]}`);
}

/** @type {import("../run.mjs").Part} */
export const tracing = ({ runs, seconds, amount }) =>
  Stage.run(async (stage) => {
    const figures = [newFigures(), newFigures()];
    const ways = await bothWays(stage);
    for (const [way, env] of ways.entries()) {
      const counted = await CountedNode.start(stage, amount(10_000), env);
      for (let run = 0; run < runs; ++run) {
        figures[way].lone.add(await counted.instructionsPerCall({ calls: amount(2000) }));
        figures[way].busy.add(await counted.instructionsPerCall({ inFlight: 32, calls: amount(4000) }));
      }
      await requireNoDrops(counted.node);
      counted.kill();
    }

    const nodes = await Promise.all(ways.map((env) => RoomhostNode.start(stage, {}, undefined, { env })));
    for (const node of nodes) {
      await node.openRoom("bench");
      await node.load({ inFlight: 32, seconds });
    }
    for (let run = 0; run < runs; ++run) {
      for (const [way, node] of nodes.entries()) {
        figures[way].latency.add((await node.load({ seconds })).medianUs);
        figures[way].cpu.add((await node.load({ inFlight: 32, seconds })).cpuUs);
      }
    }
    await requireNoDrops(nodes[1]);

    const rows = Object.entries({
      lone: "instructions for a lone call",
      busy: "for a call with 32 in flight",
      latency: "median latency, 1 in flight, µs",
      cpu: "CPU per call, 32 in flight, µs",
    }).map(([name, what]) => {
      const [off, on] = figures.map((each) => each[name]);
      const ratio = on.median / off.median;
      return [what, off.text(), on.text(), `${round(ratio)} times; at most ${mostRatio}: ${verdict(ratio <= mostRatio)}`];
    });
    return { tables: table([["", "tracing off", "on", "target"], ...rows]) };
  });
