// The same call through the endpoint, from the agent and through the C++ API.
import { RoomhostNode, withEcho } from "../contenders.mjs";
import { newFigures, table, verdict } from "../figures.mjs";
import { Stage, built, runPlan } from "../stage.mjs";

/**
 * @typedef {import("../stage.mjs").Plan} Plan
 * @typedef {(plan: Plan) => Promise<{medianUs: number, cpuUs: number}>} Caller
 */

/**
 * @param {Stage} stage
 * @param {Plan} warmUp
 * @returns {Promise<Record<string, Caller>>}
 */
async function startCallers(stage, warmUp) {
  const node = await RoomhostNode.start(stage);
  await node.openRoom("endpoint");
  const agent = { command: [built("bench-agent")], model: "none", baseUrl: "http://127.0.0.1/" };
  await node.putRoom("agent", { ...withEcho(), agent: { ...agent, builtinTools: [] } });

  /** @type {Caller} */
  const fromAgent = (plan) =>
    node.metered(async () => {
      const turn = await node.admin("POST", "agent/turns", { prompt: JSON.stringify(plan) });
      if (turn.status !== "completed") throw new Error(`a turn failed: ${JSON.stringify(turn)}`);
      return JSON.parse(turn.text);
    });
  await node.load(warmUp);
  await fromAgent(warmUp);
  return {
    "the MCP endpoint": (plan) => node.load(plan),
    "the agent": fromAgent,
    "the C++ API": async (plan) => {
      const spec = { workspace: stage.path("embedded"), ...withEcho() };
      const measured = await runPlan("bench-embedded", { ...plan, warmUp, spec, tool: node.tool });
      return { ...measured, cpuUs: (Number(measured.cpuSeconds) * 1e6) / measured.calls };
    },
  };
}

/** @type {import("../run.mjs").Part} */
export const callers = ({ runs, seconds }) =>
  Stage.run(async (stage) => {
    const all = await startCallers(stage, { inFlight: 32, seconds: seconds / 2 });
    const figures = Object.keys(all).map(newFigures);
    for (let run = 0; run < runs; ++run) {
      for (const [index, call] of Object.values(all).entries()) {
        figures[index].latency.add((await call({ seconds: seconds / 2 })).medianUs);
        figures[index].cpu.add((await call({ inFlight: 32, seconds: seconds / 2 })).cpuUs);
      }
    }
    const [endpoint] = figures;
    const rows = Object.keys(all).map((name, index) => {
      const { latency, cpu } = figures[index];
      const holds = latency.median <= endpoint.latency.median && cpu.median <= endpoint.cpu.median;
      const target = name === "the C++ API" ? verdict(holds) : "";
      return [name, latency.text("µs"), cpu.text("µs"), target];
    });
    const head = ["caller", "median latency", "CPU per call", "no dearer than the endpoint"];
    return { tables: table([head, ...rows]) };
  });
