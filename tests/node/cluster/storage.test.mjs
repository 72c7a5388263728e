// etcd fills up or refuses, and what a room's next owner knows of its failures.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../api/node.mjs";
import {
  assertLargeRoomsPaged,
  becomesStored,
  failedRoom,
  largeRooms,
  turnOnFullStore,
} from "../api/storage.mjs";
import { Cluster, generationOf } from "./cluster.mjs";
import { base64 } from "./etcd.mjs";

const small = () => ({ more: { "quota-backend-bytes": 2_000_000 } });

const isFree = (etcd) =>
  eventually("every owner and claim to go", async () => {
    const keys = await etcd.under("/roomhost/v1/live/");
    return !keys.some(({ key }) => /\/(owners|claims)\//.test(key));
  });

test(
  "a room that retires while etcd is full is free for any node afterwards",
  Cluster.play(
    async (cluster) => {
      const [first] = await cluster.grow(1);
      const room = await first.room("a");
      await generationOf(first, room);
      const [second] = await cluster.grow(1);
      await cluster.etcd.fill();
      await first.post(`${room.path}/retire`);
      await isFree(cluster.etcd);
      assert.equal((await second.get(room.path)).state, "idle");
      await cluster.etcd.makeSpace();
      assert.equal(await generationOf(second, room), 2);
    },
    { etcd: small },
  ),
);

test(
  "a release that etcd keeps refusing is tried until it is taken",
  Cluster.play(async (cluster) => {
    const { etcd, scene } = cluster;
    const password = (scene.env.ROOMHOST_ETCD_PASSWORD = "password");
    const allow = (permType) => {
      const perm = { permType, key: base64("/roomhost/"), range_end: base64("/roomhost0") };
      return etcd.ask("auth/role/grant", { name: "rooms", perm });
    };
    const asRoot = async () => {
      etcd.token = undefined;
      ({ token: etcd.token } = await etcd.ask("auth/authenticate", { name: "root", password }));
    };
    await etcd.ask("auth/role/add", { name: "rooms" });
    await allow("READWRITE");
    for (const name of ["root", "rooms"]) {
      await etcd.ask("auth/user/add", { name, password });
      await etcd.ask("auth/user/grant", { user: name, role: name });
    }
    await etcd.ask("auth/enable");
    const [node] = await cluster.grow(1, { flags: ["--etcd-user", "rooms"] });
    const room = await node.room("a");
    await generationOf(node, room);
    await asRoot();
    await allow("READ");
    assert.equal((await node.post(`${room.path}/retire`)).state, "idle");
    await asRoot();
    assert.equal((await etcd.under("/roomhost/v1/live/claims/")).length, 1);
    await allow("READWRITE");
    await asRoot();
    await isFree(etcd);
    assert.equal(await generationOf(node, room), 2);
  }),
);

test(
  "L10: a turn that ends while etcd is full has one outcome on every node, also once its room retires",
  Cluster.play(
    async (cluster) => {
      const nodes = await cluster.grow(2);
      const room = await nodes[0].room("a");
      const { turn, outcome } = await turnOnFullStore(nodes[0], room, () => cluster.etcd.fill());
      await nodes[0].post(`${room.path}/retire`);
      for (const node of nodes) assert.deepEqual(await node.get(turn), { ...outcome, stored: false });
      assert(await cluster.ownerOf(room));
      await cluster.etcd.makeSpace();
      await becomesStored(nodes[1], turn);
      await isFree(cluster.etcd);
      for (const node of nodes) assert.deepEqual(await node.get(turn), outcome);
    },
    { etcd: small, config: async (scene) => ({ agent: await scene.scriptedAgent() }) },
  ),
);

test(
  "a room's last error moves with it, until it starts",
  Cluster.play(async (cluster) => {
    const [first] = await cluster.grow(1);
    const { path, lastError, mend } = await failedRoom(first, "a");
    const [second, third] = await cluster.grow(2);
    await first.stop();
    for (const node of [second, third]) assert.deepEqual((await node.get(path)).lastError, lastError);
    mend();
    await second.post(`${path}/start`);
    await second.post(`${path}/retire`);
    await isFree(cluster.etcd);
    for (const node of [second, third]) assert.equal((await node.get(path)).lastError, null);
  }),
);

test(
  "a page of rooms ends where their owner's answer does",
  Cluster.play(async (cluster) => {
    const [owner] = await cluster.grow(1);
    for (const { path } of await largeRooms(owner)) await owner.get(`${path}/events`);
    const [other] = await cluster.grow(1);
    for (const { node } of await assertLargeRoomsPaged(other)) assert.equal(node, owner.name);
  }),
);
