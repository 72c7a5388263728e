// Usage, budgets and labels in a cluster, and on the way into one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { agent, inputsBy, usageOf } from "../api/budget.mjs";
import { RunningNode, assertRefused } from "../api/node.mjs";
import { Cluster } from "./cluster.mjs";

test(
  "S4: a budget and the sums follow a room into a cluster, to another node, and into a database",
  Cluster.play(
    async (cluster) => {
      const { scene, etcd, postgres } = cluster;
      const spec = { budget: { roomTokens: 1000 }, labels: { customer: "acme" } };
      const spend = (node, tokens) => node.ask("POST", "/v1/rooms/a/turns", { body: { prompt: `USAGE ${tokens} 0` } });
      async function migrate(...flags) {
        const { status, stderr } = await scene.run("migrate", "--etcd", etcd.members[0].url, ...flags);
        assert.equal(status, 0, stderr);
      }

      const single = await RunningNode.start(scene);
      const room = await single.room("a", spec);
      await single.room("b");
      await spend(single, 600);
      await single.stop();
      const fromNode = ["--state", scene.path("state"), "--rooms-dir", scene.path("shared")];
      await migrate(...fromNode);

      const nodes = await cluster.grow(2, { database: null });
      assert.equal((await spend(nodes[0], 400)).body.status, "completed");
      await migrate(...fromNode);
      async function assertSpent(node) {
        const { rooms } = await node.get("/v1/rooms?label=customer:acme");
        assert.deepEqual(rooms.map(({ id, labels }) => [id, labels]), [["a", spec.labels]]);
        assert.equal((await usageOf(node, room)).input, 1000);
        assert.deepEqual(await inputsBy(node, "customer"), [["acme", 1000]]);
        assertRefused(await spend(node, 1), 402, "budget_exceeded");
      }
      for (const node of nodes) await assertSpent(node);
      await (await cluster.ownerOf(room)).stop();
      const [survivor] = cluster.running();
      await assertSpent(survivor);
      await survivor.stop();

      await migrate("--database", postgres.url);
      const [last] = await cluster.grow(1);
      await assertSpent(last);
      await last.ok("DELETE", room.path);
      assert.deepEqual(await inputsBy(last, "room"), [["a", 1000]]);
    },
    { database: true, config: () => ({ agent }) },
  ),
);
