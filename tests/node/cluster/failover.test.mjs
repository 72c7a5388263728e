// A node dies, freezes, is cut off or is stopped, and its rooms go on elsewhere.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { until } from "../commands/scene.mjs";
import { rawClient } from "../api/mcp.mjs";
import { assertRefused, eventually, textOf } from "../api/node.mjs";
import {
  Cluster,
  generationOf,
  kill,
  ready,
  shortLease,
  signal,
  toolCall,
  unready,
} from "./cluster.mjs";

/** Runs `body` with the room `a` live on `owner`, and one other node. */
const withOwner = (options, body) =>
  Cluster.play(async (cluster) => {
    if (options.stubborn) cluster.witness.stubborn.add("a");
    const [owner] = await cluster.grow(1, options);
    const room = await owner.room("a");
    await generationOf(owner, room);
    cluster.witness.stubborn.clear();
    const [other] = await cluster.grow(1, options.other);
    const holdVia = (node) => cluster.hold(() => node.ask("POST", `${room.path}/tools/h__hold`));
    await body({ cluster, witness: cluster.witness, owner, other, room, holdVia });
  });

function assertCutOff(answer) {
  assertRefused(answer, 503, "unavailable", /may have run/);
  assert.equal(answer.body.retryable, false);
}

test(
  "after a kill the next work waits for the lease and resolves afresh on another node",
  withOwner({ lease: shortLease }, async ({ cluster, witness, owner, other, room, holdVia }) => {
    const { answer } = await holdVia(other);
    await kill(owner);
    assertCutOff(await answer);
    assert.equal(await generationOf(other, room), 2);
    assert.equal(await cluster.ownerOf(room), other);
    assert.deepEqual(witness.generations.get("a"), [1, 2]);
    assert.equal(witness.held.length, 1);
  }),
);

test(
  "a frozen node's trees die within its lease, and when it wakes it sends and delivers nothing",
  withOwner({ lease: shortLease, stubborn: true }, async (scene) => {
    const { cluster, witness, owner, other, room, holdVia } = scene;
    const direct = await holdVia(owner);
    const forwarded = await holdVia(other);
    const client = await rawClient(other, room);
    const streamed = await cluster.hold(() => client.ask("POST", toolCall(7, "h__hold")));
    const { stream } = await streamed.answer;
    const events = await owner.get(`${room.path}/events`);
    signal(owner, "SIGSTOP");

    // All of this waits in the frozen node's sockets.
    for (const call of witness.held) call.answer();
    const late = { body: { tag: "late" } };
    const queued = [owner, other].map((node) => node.ask("POST", `${room.path}/tools/h__ok`, late));
    assertCutOff(await forwarded.answer);
    assert(!witness.lives("a"));
    assertCutOff(await queued[1]);
    const { id, result } = (await stream.ended()).at(-1);
    assert.deepEqual([id, result.isError], [7, true]);
    assert.match(textOf(result), /^unavailable: /);
    assert.equal(await generationOf(other, room), 2);

    signal(owner, "SIGCONT");
    assertCutOff(await direct.answer);
    assert.deepEqual(await events.ended(), []);
    // It may be read only after the node has joined again, and is then a request like any other.
    const woken = await queued[0];
    if (woken.status === 200) assert.equal(textOf(woken.body), "2");
    else assertRefused(woken, 503, "unavailable");
    assert.equal(witness.tags.has("late"), woken.status === 200);
    await ready(owner);
    assert.equal(await generationOf(owner, room), 2);
  }),
);

test(
  "a node that is cut off from etcd retires its rooms before they can start elsewhere",
  withOwner({ lease: shortLease, relayed: true, stubborn: true }, async (scene) => {
    const { cluster, witness, owner, other, room, holdVia } = scene;
    const { call, answer } = await holdVia(other);
    owner.etcdRelays[0].cut();
    assertCutOff(await answer);
    await unready(owner);
    assertRefused(await owner.ask("POST", `${room.path}/tools/s__ok`), 503, "unavailable");
    // A call that is being forwarded just as the lease ends rightly fails: it may have run.
    await eventually("the lease to end", async () => {
      const { status, body } = await other.ask("GET", room.path);
      return status === 200 && body.node !== owner.name;
    });
    assert.equal(await generationOf(other, room), 2);
    assert(call.cancelled);
    owner.etcdRelays[0].heal();
    await ready(owner);
    assert.equal(await generationOf(owner, room), 2);
    assert.equal(await cluster.ownerOf(room, owner), other);
    assert.deepEqual(witness.generations.get("a"), [1, 2]);
  }),
);

test(
  "an owner that cannot be reached is listed as such, and keeps its room",
  withOwner({ relayed: true }, async ({ owner, other, room }) => {
    owner.peerRelay.cut();
    const [listed] = (await other.get("/v1/rooms")).rooms;
    assert.deepEqual([listed.node, listed.lastError.code], [owner.name, "unavailable"]);
    const waiting = generationOf(other, room);
    owner.peerRelay.heal();
    assert.equal(await waiting, 1);
  }),
);

test(
  "a lease that etcd revokes ends the node's rooms at once, and the node joins again",
  withOwner({ stubborn: true }, async ({ cluster, owner, room, holdVia }) => {
    const { answer } = await holdVia(owner);
    const [{ lease }] = await cluster.etcd.under("/roomhost/v1/live/owners/");
    await cluster.etcd.ask("lease/revoke", { ID: lease });
    assertCutOff(await answer);
    await ready(owner);
    assert(!cluster.witness.lives("a"));
    assert.equal(await generationOf(owner, room), 2);
  }),
);

test(
  "SIGTERM hands each room over as it closes, with no wait for the lease",
  withOwner({ flags: ["--drain", "100"] }, async ({ cluster, owner, other, room, holdVia }) => {
    const [spare, busy] = [await owner.room("spare"), await owner.room("busy")];
    for (const each of [spare, busy]) await generationOf(owner, each);
    assert.deepEqual([await cluster.ownerOf(spare), await cluster.ownerOf(busy)], [other, owner]);
    const draining = await cluster.hold(() => other.ask("POST", `${busy.path}/tools/h__hold`));
    const passing = await cluster.hold(() => owner.ask("POST", `${spare.path}/tools/h__hold`));
    signal(owner, "SIGTERM");
    await unready(owner);
    assert.equal(await generationOf(other, room), 2);
    (await holdVia(other)).call.answer();

    const next = generationOf(other, busy);
    draining.call.answer();
    assert.equal(textOf((await draining.answer).body), "1");
    assert.equal(await next, 2);
    passing.call.answer();
    assert.equal(textOf((await passing.answer).body), "1");
    assert.equal((await owner.running.ended()).status, 0);
    assert.equal((await cluster.etcd.under("/roomhost/v1/live/nodes/")).length, 1);
  }),
);

test(
  "L10: a conversation moves with its room, and a turn that was cut off fails and never runs again",
  Cluster.play(
    async (cluster) => {
      const [owner] = await cluster.grow(1, { lease: 2 * shortLease, relayed: true });
      const room = await owner.room("a");
      const turns = `${room.path}/turns`;
      assert.equal((await owner.post(turns, { prompt: "first" })).text, "ECHO: first");
      const [other] = await cluster.grow(1);
      const body = { prompt: 'CALL hold {"tag":"once"}' };
      const headers = { "idempotency-key": "k" };
      const streamed = { headers: { ...headers, accept: "text/event-stream" } };
      const { answer } = await cluster.hold(() => other.post(turns, body, streamed));
      const [passer] = await cluster.grow(1);
      const joined = await passer.post(turns, body, streamed);
      await passer.stop();
      assert.equal((await joined.ended()).at(-1).type, "warning");
      assert.equal((await other.get(`${turns}/2`)).status, "running");

      const stream = await answer;
      signal(owner, "SIGSTOP");
      owner.peerRelay.reset();
      const ended = (await stream.ended()).at(-1);
      assert.deepEqual([ended.type, ended.turn, ended.status], ["turn.ended", 2, "failed"]);
      const stored = await other.get(`${turns}/2`);
      assert.deepEqual([stored.status, stored.error.code], ["failed", "unavailable"]);
      assert.deepEqual(await other.post(turns, body, { headers }), stored);
      const next = await other.post(turns, { prompt: "HISTORY" });
      assert.equal(next.turn, 3);
      assert.match(next.text, /^HISTORY: first/);

      // The woken node must neither delete the new owner's overlay nor save its own outcome.
      const overlay = cluster.scene.path("shared/rooms/a/overlay");
      assert(fs.existsSync(overlay));
      signal(owner, "SIGCONT");
      await until(
        () => "the node to join again",
        () => owner.running.stderr.split("joined the cluster").length > 2,
      );
      assert(fs.existsSync(overlay));
      assert.deepEqual(await owner.get(`${turns}/2`), stored);
    },
    { config: async (scene) => ({ agent: await scene.scriptedAgent() }) },
  ),
);
