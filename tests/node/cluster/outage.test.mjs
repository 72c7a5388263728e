// etcd goes away, forgets its history, changes its leader, or loses its answers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, eventually } from "../api/node.mjs";
import { Cluster, generationOf, ready, shortLease, unready } from "./cluster.mjs";
import { base64 } from "./etcd.mjs";

const onlyNodesAreLeased = ({ etcd }) =>
  eventually("every owner and claim to go", async () => {
    return (await etcd.under("/roomhost/")).every(({ key, lease }) => !lease || /nodes/.test(key));
  });

test(
  "without etcd requests get 503, and nodes recover by themselves, even one that started meanwhile",
  Cluster.play(async (cluster) => {
    const { etcd, witness } = cluster;
    const [first] = await cluster.grow(1, { lease: shortLease });
    const room = await first.room("a");
    await generationOf(first, room);
    await etcd.kill(...etcd.members);
    const put = await first.ask("PUT", "/v1/rooms/b", { body: { workspace: "b" } });
    assertRefused(put, 503, "unavailable", /etcd/);
    const second = await cluster.add();
    for (const node of [first, second]) {
      await unready(node);
      for (const path of ["/v1/rooms", "/v1/events", room.path, `${room.path}/tools`])
        assertRefused(await node.ask("GET", path), 503, "unavailable");
      await node.get("/healthz");
      await node.get("/metrics");
    }
    await eventually("the room to retire", () => !witness.lives("a"));
    await etcd.restart(...etcd.members);
    for (const node of [first, second]) await ready(node);
    assert.equal(await generationOf(second, room), 2);
  }),
);

test(
  "a node that missed changes which were then compacted reads everything again, and keeps its rooms",
  Cluster.play(async (cluster) => {
    const [behind] = await cluster.grow(1, { relayed: true });
    const [kept, gone, remade] = await Promise.all(["a", "b", "c"].map((id) => behind.room(id)));
    await generationOf(behind, kept);
    const [other] = await cluster.grow(1);
    await eventually("one owned room", async () => {
      return (await cluster.etcd.under("/roomhost/v1/live/owners/")).length === 1;
    });
    behind.etcdRelays[0].cut();
    for (const { path } of [gone, remade]) await other.ok("DELETE", path);
    const [again, added] = [await other.room("c"), await other.room("d")];
    // More than one page of them.
    const [{ value }] = await cluster.etcd.under("/roomhost/v1/live/rooms/");
    for (let batch = 0; batch < 11; batch++) {
      const success = Array.from({ length: 100 }, (_, i) => ({
        request_put: { key: base64(`/roomhost/v1/live/rooms/z${batch}-${i}`), value: base64(value) },
      }));
      await cluster.etcd.ask("kv/txn", { success });
    }
    await cluster.etcd.compact();
    behind.etcdRelays[0].reset();

    await ready(behind);
    const { rooms } = await behind.get("/v1/rooms?limit=4");
    assert.deepEqual(
      rooms.map(({ id }) => id),
      ["a", "c", "d", "z0-0"],
    );
    await behind.get("/v1/rooms/z9-99");
    assertRefused(await behind.ask("GET", remade.path, remade), 401, "unauthorized");
    for (const room of [kept, again, added]) assert.equal(await generationOf(behind, room), 1);
  }),
);

test(
  "rooms run on while etcd's leader is killed, and while another is frozen",
  Cluster.play(
    async (cluster) => {
      const { etcd } = cluster;
      const startingAt = (first) => [first, ...etcd.members.filter((each) => each !== first)];
      let leader = await etcd.leader();
      const nodes = await cluster.grow(2, { members: startingAt(leader) });
      const room = await nodes[0].room("a");
      await generationOf(nodes[0], room);
      const assertGoesOn = async (id) => {
        for (const node of nodes)
          await eventually("a change to be taken", async () => {
            const put = await node.ask("PUT", `/v1/rooms/${id}`, { body: { workspace: id } });
            return put.status < 300;
          });
        for (const node of nodes) await ready(node);
        for (const node of nodes) assert.equal(await generationOf(node, room), 1);
      };
      await etcd.kill(leader);
      await assertGoesOn("b");
      await etcd.restart(leader);
      // It is the one that the nodes went on to.
      leader = startingAt(leader)[1];
      leader.running.child.kill("SIGSTOP");
      await assertGoesOn("c");
      leader.running.child.kill("SIGCONT");
    },
    { etcd: () => ({ size: 3 }) },
  ),
);

test(
  "a room retires while etcd is silent, and is free for any node afterwards",
  Cluster.play(
    async (cluster) => {
      const [node] = await cluster.grow(1, { relayed: true });
      const room = await node.room("a");
      await generationOf(node, room);
      node.etcdRelays[0].cut();
      assert.equal((await node.post(`${room.path}/retire`)).state, "idle");
      node.etcdRelays[0].reset();
      await onlyNodesAreLeased(cluster);
    },
    { config: () => ({ limits: { closeTimeoutMs: 2000 } }) },
  ),
);

test(
  "a write whose answer is lost takes effect once",
  Cluster.play(async (cluster) => {
    const [node] = await cluster.grow(1, { relayed: true });
    const seen = new Set();
    node.etcdRelays[0].losesAnswerTo = (request) =>
      /request_put/.test(request) && !seen.has(request) && Boolean(seen.add(request));
    const room = await node.room("a");
    assert(room.token);
    assert.equal(await generationOf(node, room), 1);
    await node.post(`${room.path}/retire`);
    Object.assign(room, await node.post(`${room.path}/token`));
    assert.equal(await generationOf(node, room), 2);
    await node.ok("DELETE", room.path);
    assert(seen.size >= 10);
    await onlyNodesAreLeased(cluster);
  }),
);
