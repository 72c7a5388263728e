// Webhooks, where any node may write an entry and any may send it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { RunningNode } from "../api/node.mjs";
import { Receiver } from "../api/receiver.mjs";
import { assertExit } from "../commands/scene.mjs";
import { say, shellAgent } from "../files/workspace.mjs";
import { Cluster, kill, shortLease } from "./cluster.mjs";

const textsOf = (receiver, room) => receiver.taken.filter((data) => data.room === room).map(({ text }) => text);

function withReceiver(body, options) {
  return async (t) => {
    const receiver = await Receiver.start();
    const config = () => ({ resolver: undefined, agent: shellAgent, node: { webhooks: [receiver.entry("turn.ended")] } });
    await Cluster.play((cluster) => body(cluster, receiver), { config, ...options })(t);
  };
}

test(
  "I2: two nodes send each entry once, and one takes over the other's in order",
  withReceiver(
    async (cluster, receiver) => {
      const [doomed] = await cluster.grow(1, { lease: shortLease });
      const rooms = await Promise.all(["a", "b", "c"].map((id) => doomed.room(id)));
      receiver.answer = () => undefined;
      for (const room of rooms) await say(doomed, room, "1");
      await receiver.tried(3);
      const nodes = await cluster.grow(2);
      await kill(doomed);
      receiver.answer = () => 204;
      await receiver.takes(3);
      assert.equal(new Set(receiver.attempts.map(({ id }) => id)).size, 3);

      const before = receiver.attempts.length;
      const words = ["2", "3", "4", "5", "6"];
      await Promise.all(rooms.map(async (room) => {
        for (const word of words) await say(nodes[word % 2], room, word);
      }));
      await receiver.takes(18);
      for (const id of ["a", "b", "c"]) assert.deepEqual(textsOf(receiver, id), ["1", ...words]);
      assert.equal(receiver.attempts.length - before, 15);
    },
    { database: true },
  ),
);

test(
  "I2: what a node still owes moves into a cluster with it, also for a room that is deleted",
  withReceiver(
    async (cluster, receiver) => {
      const { scene, etcd, postgres } = cluster;
      receiver.answer = () => 503;
      const node = await RunningNode.start(scene);
      for (const id of ["a", "gone"]) for (const word of ["1", "2"]) await say(node, await node.room(id), word);
      await node.ok("DELETE", "/v1/rooms/gone");
      await receiver.tried(1);
      await node.stop();
      const to = ["--rooms-dir", scene.path("shared"), "--etcd", etcd.members[0].url, "--database", postgres.url];
      assertExit(await scene.run("migrate", "--state", scene.path("state"), ...to), 0, /^$/);
      receiver.answer = () => 204;
      await cluster.grow(1);
      await receiver.takes(4);
      assert.deepEqual([textsOf(receiver, "a"), textsOf(receiver, "gone")], [["1", "2"], [undefined, undefined]]);
      assert.equal(new Set(receiver.attempts.map(({ id }) => id)).size, 4);
    },
    { database: true },
  ),
);

test(
  "without a database webhooks are refused, and the flag is named",
  withReceiver(async ({ scene, etcd }) => {
    const refused = await scene.run("serve", "--listen", "127.0.0.1:0", "--etcd", etcd.members[0].url);
    assert.equal(refused.status, 2);
    assert.match(refused.stderr, /node.webhooks needs a database.*--database/);
  }),
);
