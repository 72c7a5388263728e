// With a database, turns and approvals outlive their node.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { until } from "../commands/scene.mjs";
import { asStream, atOnce, eventually } from "../api/node.mjs";
import { Cluster, generationOf, kill, ready, shortLease, signal } from "./cluster.mjs";
import { assertSound } from "../api/journal.mjs";
import { entriesOf, recorded } from "./journal.mjs";

/** Runs `body` with a room that has had one turn on `owner`, and one other node. */
const withOwner = (agent, body) =>
  Cluster.play(
    async (cluster) => {
      const [owner] = await cluster.grow(1, { lease: shortLease });
      const room = await owner.room("a");
      const turns = `${room.path}/turns`;
      await owner.post(turns, { prompt: "hello" });
      const [other] = await cluster.grow(1);
      await body({ cluster, witness: cluster.witness, owner, other, room, turns });
    },
    { database: true, config: async (scene) => ({ agent: await scene.scriptedAgent(agent) }) },
  );

const resume = { recovery: "resume" };

/** It asks no node, since a request could be what wakes the room. */
const resolvedAgain = (witness) =>
  until(
    () => "the room's next generation",
    () => witness.generations.get("a").length > 1,
  );

/** Leaves turn 2 in a tool call, and turn 3 queued. */
async function holdAndQueue({ cluster, owner, turns }) {
  const { call } = await cluster.hold(() => owner.post(turns, { prompt: "CALL h_hold" }, atOnce));
  await owner.post(turns, { prompt: "queued" }, atOnce);
  return call;
}

for (const [how, end] of [
  ["killed", kill],
  ["stopped", (node) => node.stop()],
])
  test(
    `J6, J7: when the owner is ${how} its turns finish on another node with no request`,
    withOwner(resume, async (scene) => {
      const { cluster, witness, owner, other, room, turns } = scene;
      await holdAndQueue(scene);
      await end(owner);
      await resolvedAgain(witness);
      await recorded(other, room, { type: "turn.ended", turn: 3 });
      const [queued, running] = (await other.get(turns)).turns;
      assert.deepEqual([running.status, queued.text], ["completed", "ECHO: queued"]);
      assert.equal((await recorded(other, room, { type: "turn.resumed" })).generation, 2);
      assert.equal((await recorded(other, room, { type: "tool.ended" })).outcome, "unknown");
      assert.equal(witness.held.length, 1);
      assert.equal(await cluster.ownerOf(room), other);
      assertSound(await entriesOf(other, room));
    }),
  );

test(
  "J1: an owner that was frozen adds nothing to the journal when it wakes",
  withOwner(resume, async (scene) => {
    const { witness, owner, other, room } = scene;
    const call = await holdAndQueue(scene);
    signal(owner, "SIGSTOP");
    assert.equal((await entriesOf(other, room)).at(-1).prompt, "queued", "it reads with no owner");
    call.answer();
    await resolvedAgain(witness);
    await recorded(other, room, { type: "turn.ended", turn: 3 });
    const before = await entriesOf(other, room);
    signal(owner, "SIGCONT");
    await owner.logged(/lost its lease[^]*joined the cluster/);
    await ready(owner);
    assert.deepEqual(await entriesOf(owner, room), before);
    assertSound(before);
  }),
);

test(
  "J6: a room that moves while the database is down takes up its turns once that is back",
  withOwner(resume, async (scene) => {
    const { cluster, owner, other, room } = scene;
    await holdAndQueue(scene);
    await kill(owner);
    await cluster.postgres.stop();
    assert.equal(await generationOf(other, room), 2);
    await cluster.postgres.restart();
    await other.logged(/type=turn.ended turn=3 status=completed/);
    assertSound(await entriesOf(other, room));
  }),
);

test(
  "J8: an open approval keeps its id and its deadline, and its answer runs the call once",
  withOwner({ ...resume, approval: { ask: ["h/ok"] } }, async (scene) => {
    const { cluster, witness, owner, other, room, turns } = scene;
    await owner.post(turns, { prompt: 'CALL h_ok {"tag":"once"}' }, atOnce);
    const { id } = await recorded(other, room, { type: "question.opened" });
    const open = await other.get(`${room.path}/questions`);
    assert.equal(open.questions[0].id, id);
    await kill(owner);
    assert.deepEqual(await other.get(`${room.path}/questions`), open);
    assert.equal(await cluster.ownerOf(room), other);
    assert.deepEqual([witness.generations.get("a"), witness.tags.has("once")], [[1], false]);

    await other.post(`${room.path}/answers/${id}`, { value: "Approve" });
    assert.equal((await recorded(other, room, { type: "turn.ended", turn: 2 })).status, "completed");
    assert(witness.tags.has("once"));
    assertSound(await entriesOf(other, room));
  }),
);

test(
  "J2: turns that may not resume are ended by another node, which starts nothing",
  withOwner({}, async (scene) => {
    const { witness, owner, other, room, turns } = scene;
    await holdAndQueue(scene);
    await kill(owner);
    await recorded(other, room, { type: "turn.ended", turn: 3 });
    const statuses = (await other.get(turns)).turns.map(({ status }) => status);
    assert.deepEqual(statuses, ["failed", "failed", "completed"]);
    assertSound(await entriesOf(other, room));
    await eventually("the room to be free", async () => (await other.get(room.path)).node === null);
    assert.deepEqual(witness.generations.get("a"), [1]);
  }),
);

test(
  "J1, J6: after the whole cluster has stopped, a turn goes on and a stream misses nothing",
  withOwner(resume, async ({ cluster, witness, owner, other, room, turns }) => {
    const gate = cluster.scene.path("gate");
    const journal = `${room.path}/journal`;
    const before = await other.get(journal, asStream);
    await owner.post(turns, { prompt: `SAY begun\nWAIT ${gate}\nSAY ended` }, atOnce);
    await before.find({ kind: "message", turn: 2 });
    await other.stop();
    await owner.stop();
    const seen = (await before.ended()).filter(({ seq }) => seq);

    fs.writeFileSync(gate, "");
    const next = await cluster.add();
    await resolvedAgain(witness);
    const after = await next.get(`${journal}?after=${seen.at(-1).seq}`, asStream);
    assert.equal((await after.find({ type: "turn.ended", turn: 2 })).status, "completed");
    assert.deepEqual([...seen, ...after.events.filter(({ seq }) => seq)], await entriesOf(next, room));
  }),
);
