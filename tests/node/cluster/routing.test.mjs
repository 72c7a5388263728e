// A healthy cluster is one node to its clients.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../commands/scene.mjs";
import { rawClient, sdkClient } from "../api/mcp.mjs";
import { assertRefused, eventually, textOf } from "../api/node.mjs";
import { assertCreatedOnce, assertSecretsKept } from "../api/put.mjs";
import { Cluster, generationOf, toolCall } from "./cluster.mjs";

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, i) => make(i)));

const released = (cluster, room) =>
  eventually("the room to have no owner", async () => !(await cluster.ownerOf(room)));

test(
  "what one node acknowledges holds on every other at once",
  Cluster.play(async (cluster) => {
    const nodes = await cluster.grow(3);
    for (let i = 0; i < 6; i++) {
      const [a, b, c] = [0, 1, 2].map((n) => nodes[(i + n) % 3]);
      const room = await a.room(`r${i}`);
      assert.equal((await b.get(room.path, { token: room.token })).node, null);
      // The same must hold whether or not the room has an owner.
      if (i % 2) assert.equal(await generationOf(c, room), 1);
      const { token } = await b.post(`${room.path}/token`);
      assertRefused(await c.ask("GET", room.path, { token: room.token }), 401, "unauthorized");
      assertRefused(await a.ask("GET", `${room.path}/spec`, { token }), 403, "forbidden");
      await c.ok("PUT", room.path, { workspace: `${room.workspace}-2` });
      assert.equal((await a.get(room.path, { token })).workspace, `${room.workspace}-2`);
      await a.ok("DELETE", room.path);
      assertRefused(await b.ask("GET", room.path), 404, "not_found");
      assertRefused(await c.ask("POST", `${room.path}/start`), 404, "not_found");
      await c.room(`r${i}`);
      for (const node of nodes) assert.equal((await node.get(room.path)).generation, 0);
    }
    assertRefused(await nodes[0].ask("GET", "/v1/rooms", { token: nodes[1].token }), 401, "unauthorized");
    assertRefused(await nodes[0].ask("PUT", "/v1/rooms/-", { body: {} }), 400, "invalid_request");
  }),
);

test(
  "I1: any node takes a scoped token, and its streams end on all",
  Cluster.play(async (cluster) => {
    const nodes = await cluster.grow(2);
    const room = await nodes[0].room("a");
    const grant = async (node, scopes, expiresInMs) =>
      (await node.post(`${room.path}/tokens`, { scopes, expiresInMs })).token;
    const watch = (token) =>
      Promise.all(nodes.map((node) => node.get(`${room.path}/events?access_token=${token}`, { token: null })));
    const [reader, caller] = [await grant(nodes[1], ["read"]), await grant(nodes[0], ["tools"])];
    const streams = await watch(reader);
    for (const node of nodes) {
      await node.get(`${room.path}/tools`, { token: caller });
      assertRefused(await node.ask("GET", `${room.path}/tools`, { token: reader }), 403, "forbidden");
    }
    for (const stream of await watch(await grant(nodes[0], ["read"], 2000))) await stream.ended();
    assert(streams.every((stream) => !stream.closed));
    await nodes[1].post(`${room.path}/token`);
    for (const stream of streams) await stream.ended();
    for (const node of nodes) assertRefused(await node.ask("GET", room.path, { token: reader }), 401, "unauthorized");
  }),
);

test(
  "of several nodes that are asked to create one room, one does, and any keeps its secrets",
  Cluster.play(async (cluster) => {
    const nodes = await cluster.grow(2);
    await assertCreatedOnce(nodes);
    await assertSecretsKept(nodes);
  }),
);

test(
  "rooms go where the load is least and their generations rise across nodes",
  Cluster.play(async (cluster) => {
    const nodes = await cluster.grow(3);
    const rooms = await times(9, (i) => nodes[0].room(`r${i}`));
    const owners = () => cluster.etcd.under("/roomhost/v1/live/owners/");
    await eventually("idle rooms to have no owner", async () => (await owners()).length === 0);
    await times(9, (i) => generationOf(nodes[0], rooms[i]));
    const listed = await nodes[1].get("/v1/rooms");
    assert(listed.rooms.every(({ state, servers }) => state === "live" && servers.length === 2));
    for (const { name } of nodes)
      assert.equal(listed.rooms.filter(({ node }) => node === name).length, 3);
    const page = await nodes[2].get("/v1/rooms?limit=4&cursor=r1");
    assert.deepEqual(page, { rooms: listed.rooms.slice(2, 6), next: "r5" });

    const on = (node) => rooms.filter((_, i) => listed.rooms[i].node === node.name);
    for (const room of [...on(nodes[2]), on(nodes[1])[0]]) {
      await nodes[0].post(`${room.path}/retire`);
      await released(cluster, room);
    }
    await nodes[0].get("/v1/rooms");
    assert.equal(await generationOf(nodes[0], on(nodes[1])[0]), 2);
    assert.equal(await cluster.ownerOf(on(nodes[1])[0]), nodes[2]);
  }),
);

test(
  "a node that is chosen for a room takes it, although its mirror still shows the last owner",
  Cluster.play(async (cluster) => {
    const [first] = await cluster.grow(1);
    const [moving, staying] = await times(2, (i) => first.room(`r${i}`));
    for (const room of [moving, staying]) await generationOf(first, room);
    const [behind] = await cluster.grow(1, { relayed: true });
    behind.etcdRelays[0].cut();
    await first.post(`${moving.path}/retire`);
    await eventually("the room to have no owner", async () => !(await cluster.ownerOf(moving, first)));

    behind.peerRelay.recording = true;
    const served = generationOf(first, moving);
    await until(
      () => "the request to be forwarded",
      () => behind.peerRelay.sent.includes(moving.path),
    );
    await behind.get("/healthz");
    behind.etcdRelays[0].heal();
    assert.equal(await served, 2);
    assert.equal(await cluster.ownerOf(moving), behind);
  }),
);

test(
  "L1, L2: work that comes to all nodes at once starts one generation, in a workspace of its own",
  Cluster.play(async (cluster) => {
    const nodes = await cluster.grow(3);
    const room = await nodes[0].room("a");
    assert.deepEqual(await times(12, (i) => generationOf(nodes[i % 3], room)), Array(12).fill(1));
    const rival = await nodes[0].room("b", { workspace: `${room.workspace}/../a` });
    assertRefused(await nodes[1].ask("POST", `${rival.path}/start`), 409, "workspace_busy");
    assert.notEqual(await cluster.ownerOf(rival), await cluster.ownerOf(room));
    for (const node of nodes)
      assert.equal((await node.get(rival.path)).lastError.code, "workspace_busy");
    await nodes[2].post(`${room.path}/retire`);
    assert.equal(await generationOf(nodes[0], rival), 1);
  }),
);

test(
  "no tool call touches etcd, and etcd holds no token",
  Cluster.play(async (cluster) => {
    const nodes = await cluster.grow(2, { relayed: true });
    const room = await nodes[0].room("a");
    for (const node of nodes) await generationOf(node, room);
    await nodes[1].get("/v1/rooms");
    for (const { etcdRelays } of nodes) etcdRelays[0].recording = true;
    for (let i = 0; i < 100; i++) await generationOf(nodes[i % 2], room);
    for (const { etcdRelays } of nodes) {
      const count = (path) => etcdRelays[0].sent.split(`POST /v3/${path}`).length - 1;
      // A renewal is two requests.
      assert(count("") <= 2 * count("lease/keepalive") + 1, etcdRelays[0].sent);
    }
    const stored = JSON.stringify(await cluster.etcd.under("/roomhost/"));
    assert(stored.includes(room.workspace));
    for (const { token } of [room, ...nodes]) assert(!stored.includes(token));
  }),
);

test(
  "MCP passes through any node, with its session, its progress and its cancellation",
  Cluster.play(async (cluster) => {
    const [owner] = await cluster.grow(1);
    const room = await owner.room("a");
    await generationOf(owner, room);
    const [entry, other] = await cluster.grow(2);
    const client = await sdkClient(entry, room);
    const steps = [];
    const onprogress = ({ progress }) => steps.push(progress);
    const { call, answer } = await cluster.hold(() =>
      client.callTool({ name: "h__hold", arguments: { steps: 3 } }, undefined, { onprogress }),
    );
    await until(
      () => "progress before the result",
      () => steps.length === 3,
    );
    call.answer();
    assert.equal(textOf(await answer), "1");
    await client.close();

    const { id } = await rawClient(entry, room);
    const headers = { "mcp-session-id": id };
    await other.post(`${room.path}/retire`);
    const body = toolCall(1, "s__ok", {}, {});
    const again = await other.post(`${room.path}/mcp`, body, { token: room.token, headers });
    assert.equal(textOf(again.result), "2");

    const impatient = new AbortController();
    const dropped = await cluster.hold(() =>
      entry.ask("POST", `${room.path}/tools/h__hold`, { signal: impatient.signal }),
    );
    impatient.abort();
    await until(
      () => "the server to be told",
      () => dropped.call.cancelled,
    );
  }),
);

test(
  "a client that does not read holds up its stream at the owner, not in the node between",
  Cluster.play(async (cluster) => {
    const [owner] = await cluster.grow(1);
    const room = await owner.room("a");
    await generationOf(owner, room);
    const [entry] = await cluster.grow(1);
    const client = await rawClient(entry, room);
    // More than the sockets on its way can hold.
    const steps = 1500;
    const { call, answer } = await cluster.hold(async () => {
      const { stream } = await client.ask("POST", toolCall(1, "h__hold", { steps, bytes: 30_000 }));
      stream.response.pause();
      return stream;
    });
    call.answer();
    await eventually("the call to end", async () => (await owner.get(room.path)).pendingCalls === 0);
    const stream = await answer;
    stream.response.resume();
    const events = await stream.ended();
    assert.equal(textOf(events.at(-1).result), "1");
    assert(events.length > 1 && events.length < steps / 2, `${events.length} were kept for it`);
  }),
);

test(
  "events cover the cluster and resume on any node",
  Cluster.play(async (cluster) => {
    const nodes = await cluster.grow(2);
    const rooms = await times(3, (i) => nodes[0].room(`r${i}`));
    const all = await nodes[0].get("/v1/events");
    let text = "";
    all.response.on("data", (piece) => (text += piece));
    for (const room of rooms.slice(0, 2)) await generationOf(nodes[0], room);
    const [late] = await cluster.grow(1);
    await generationOf(nodes[0], rooms[2]);
    assert.equal(await cluster.ownerOf(rooms[2]), late);
    for (const i of [0, 1, 2]) await all.find({ type: "call.ended", room: `r${i}` });
    const last = [...text.matchAll(/^id: (.*)/gm)].at(-1)[1];

    const own = await nodes[1].get(`${rooms[2].path}/events`, { token: rooms[2].token });
    for (const room of rooms) await generationOf(late, room, "h__ok");
    await own.find({ type: "call.ended", tool: "h__ok" });
    const resumed = await nodes[1].get("/v1/events", { headers: { "last-event-id": last } });
    for (const i of [0, 1, 2]) await resumed.find({ type: "call.ended", room: `r${i}` });
    assert.deepEqual(
      resumed.events.map(({ type, tool }) => `${type} ${tool}`).sort(),
      ["call.ended h__ok", "call.started h__ok"].flatMap((each) => Array(3).fill(each)),
    );

    await nodes[1].post(`${rooms[2].path}/token`);
    await own.ended();
    await late.stop();
    await all.find({ type: "room.state", room: "r2", state: "idle" });
    await all.find({ type: "missed", restarted: true });
    const garbled = await nodes[0].ask("GET", "/v1/events", { headers: { "last-event-id": "1-" } });
    assertRefused(garbled, 400, "invalid_request");
  }),
);
