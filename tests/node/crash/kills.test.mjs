// SIGKILL at random moments, to nodes and to agents, while rooms pay and sign. `./dev crash` sets
// CRASH_KILLS and CRASH_ON. CRASH_SEED repeats the choices, though not the timing.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { RunningNode, eventually } from "../api/node.mjs";
import { Cluster, kill, shortLease } from "../cluster/cluster.mjs";
import { dice } from "../commands/dice.mjs";
import { Scene, inCheckout, until } from "../commands/scene.mjs";
import { Bank } from "./bank.mjs";
import { Tenant } from "./tenant.mjs";

const below = dice(Number(process.env.CRASH_SEED ?? 1));

const standIn = { command: ["node", inCheckout("tests/node/crash/agent.mjs")], baseUrl: "http://127.0.0.1/", model: "none" };
const configWith = (agent) => ({
  agent: { ...agent, recovery: "resume", approval: { ask: ["bank/sign"] } },
  node: { turnsKept: 1_000_000 },
});

/** The agents that the scene's nodes have started. Each runs in its room's overlay. */
function agentsOf(scene) {
  const isAgent = ({ cwd, commandLine }) =>
    cwd.startsWith(`${scene.root}/`) && /^(node|[^\0]*\/omp)\0.*\0--session-dir\0/.test(commandLine);
  return scene.processTable().filter(isAgent);
}

/** Says whether there was one. */
function killAnAgent(scene) {
  const agents = agentsOf(scene);
  try {
    return agents.length > 0 && process.kill(agents[below(agents.length)].pid, "SIGKILL");
  } catch {
    return false; // It has just ended.
  }
}

async function killAtRandom(t, { scene, kills, rooms, anyNode, replaceANode }) {
  const bank = await Bank.start(() => below(15));
  const tenants = [];
  for (let i = 0; i < rooms; i++) {
    const { path } = await anyNode().room(`r${i}`, { mcpServers: { bank: bank.entry } });
    tenants.push(new Tenant(path, anyNode));
  }
  const written = () => tenants.reduce((sum, tenant) => sum + tenant.entries.length, 0);
  const totals = { "nodes killed": 0, "agents killed": 0 };
  for (let round = 0; round < kills; round++) {
    const due = written() + below(25 * rooms);
    await until(() => "the journals to grow", () => written() >= due);
    await pause(below(10)); // Between two entries too.
    const agentDied = round % 4 === 1 && killAnAgent(scene);
    if (!agentDied) await replaceANode();
    ++totals[agentDied ? "agents killed" : "nodes killed"];
  }
  // A round may find none alive, but not so many rounds.
  assert(kills < 20 || totals["agents killed"] > 0, "no agent was found to kill");
  for (const counts of await Promise.all(tenants.map((tenant) => tenant.finish(bank.effects))))
    for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
  t.diagnostic(JSON.stringify({ ...totals, effects: bank.effects.size }));
}

/** The next node starts at once, while the last one's processes may still hold the workspaces. */
const onOneNode = (agentIn, rooms) => (t, kills) =>
  Scene.play(async (scene) => {
    scene.configure(configWith(await agentIn(scene)));
    await RunningNode.start(scene);
    const replaceANode = async () => {
      await kill(scene.node);
      await RunningNode.start(scene);
    };
    await killAtRandom(t, { scene, kills, rooms, anyNode: () => scene.node, replaceANode });
    await scene.node.stop();
  })();

const inACluster = (t, kills) =>
  Cluster.play(
    async (cluster) => {
      const { scene } = cluster;
      scene.configure(configWith(standIn));
      await cluster.grow(3, { lease: shortLease });
      const anyNode = () => cluster.running()[below(cluster.running().length)];
      const replaceANode = async () => {
        const room = { path: `/v1/rooms/r${below(3)}` };
        let owner;
        await eventually("the room to have a living owner", async () => {
          owner = await cluster.ownerOf(room).catch(() => {});
          return cluster.running().includes(owner);
        });
        await kill(owner);
        await cluster.grow(1, { lease: shortLease });
      };
      await killAtRandom(t, { scene, kills, rooms: 3, anyNode, replaceANode });
    },
    { database: true },
  )();

for (const [name, usualKills, run] of [
  ["stand-in", 20, onOneNode(() => standIn, 3)],
  ["omp", 3, onOneNode((scene) => scene.scriptedAgent(), 2)],
  ["cluster", 3, inACluster],
])
  if ((process.env.CRASH_ON ?? name) === name)
    test(`J1 J2 J6 J7 J8: kills lose no turn, leave no gap and repeat no effect (${name})`, (t) =>
      run(t, Number(process.env.CRASH_KILLS ?? usualKills)));
