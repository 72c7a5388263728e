// What survives SIGKILL.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { Scene, assertExit, inCheckout, until } from "../commands/scene.mjs";
import { RunningNode, asStream, assertRefused, atOnce, withAgent, withNode } from "./node.mjs";

const mcpServers = { e: { command: inCheckout("tests/node/api/echo-server.sh") } };

/** Makes, uses and changes rooms until the node is gone. `known` has only what was acknowledged. */
async function work(node, name, known, onAnswer) {
  try {
    for (let i = 0; ; i++) {
      const id = `${name}-${i}`;
      const { path, token } = await node.room(id);
      known.set(id, { token, generation: 0 });
      onAnswer();
      await node.post(`${path}/tools/e__ok`, {}, { token });
      known.set(id, { token, generation: 1 });
      onAnswer();
      if (i % 3 === 0) {
        known.set(id, { generation: 1 });
        known.set(id, { generation: 1, ...(await node.post(`${path}/token`)) });
      } else {
        known.delete(id);
        await node.ok("DELETE", path);
        known.set(id, null);
      }
      onAnswer();
    }
  } catch (error) {
    if (!["ECONNRESET", "ECONNREFUSED", "EPIPE"].includes(error.code)) throw error;
  }
}

async function assertKept(node, known) {
  for (const [id, room] of known) {
    const { status, body } = await node.ask("GET", `/v1/rooms/${id}`, { token: room?.token });
    assert.equal(status, room ? 200 : 404, id);
    if (room) assert(body.generation >= room.generation, id);
  }
}

test(
  "P2: fifty kills under load lose no acknowledged room and leave no process",
  Scene.play(async (scene) => {
    scene.configure({ mcpServers, limits: { closeTimeoutMs: 250 } });
    const all = new Map();
    let node = await RunningNode.start(scene);
    for (let round = 0; round < 50; round++) {
      const known = new Map();
      const victim = node;
      let left = 1 + ((round * 7) % 23);
      let killed;
      const onAnswer = () => --left === 0 && (killed = victim.kill());
      await Promise.all([1, 2, 3, 4].map((n) => work(victim, `r${round}-${n}`, known, onAnswer)));
      await (killed ?? assert.fail(`it died by itself: ${victim.running.stderr}`));
      node = await RunningNode.start(scene);
      await assertKept(node, known);
      for (const [id, room] of known) all.set(id, room);
    }
    await assertKept(node, all);
    assert(all.size >= 100);
    await node.stop();
  }),
);

test(
  "L10: after a kill the conversation goes on and a turn that was cut off has failed",
  withNode(withAgent({ apiKey: "sk-in-the-overlay" }), async (first, scene) => {
    const { path, token } = await first.room("a");
    const turns = `${path}/turns`;
    const once = { headers: { "idempotency-key": "first" } };
    const before = await first.get(`${path}/events`);
    const outcome = await first.post(turns, { prompt: "remember me" }, once);
    await first.post(turns, { prompt: "CALL hold" }, atOnce);
    await first.post(turns, { prompt: "queued" }, atOnce);
    await scene.seen("f", "tools/call");
    await first.kill();
    const [overlay, others] = ["a", "another"].map((id) => scene.path(`state/rooms/${id}/overlay`));
    assert(fs.existsSync(overlay));
    fs.mkdirSync(others, { recursive: true });

    const node = await RunningNode.start(scene);
    assert.deepEqual([fs.existsSync(overlay), fs.existsSync(others)], [false, true]);
    assert(!fs.existsSync(scene.path("state/rooms/a/agent/models.yml")));
    const statuses = (await node.get(turns, { token })).turns.map((turn) => turn.status);
    assert.deepEqual(statuses, ["failed", "failed", "completed"]);
    assert.deepEqual(await node.post(turns, { prompt: "remember me" }, once), outcome);

    const headers = { "last-event-id": `${before.ids.at(-1)}` };
    const after = await node.get(`${path}/events`, { headers });
    const last = (await (await node.post(turns, { prompt: "HISTORY" }, asStream)).ended()).at(-1);
    assert.deepEqual([last.turn, last.generation], [4, 2]);
    assert.match(last.text, /remember me/);
    await after.find({ type: "turn.ended" });
    assert.equal(after.events[0].restarted, true);
    assert(after.ids[0] > before.ids.at(-1));

    await node.ok("DELETE", path);
    assert(!fs.existsSync(scene.path("state/rooms/a")));
    await node.room("a");
    const fresh = await node.post(turns, { prompt: "HISTORY" });
    assert.equal(fresh.turn, 1);
    assert.doesNotMatch(fresh.text, /remember me/);
    await node.room("another");
    assert(!fs.existsSync(others), "a new room starts empty whatever lay under its id");
    await node.stop();
    await until(
      () => "the stream to end",
      () => after.closed,
    );
  }),
);

test(
  "racing changes to one room end the same in memory and in the store",
  withNode({ mcpServers, limits: { closeTimeoutMs: 250 } }, async (first, scene) => {
    const path = "/v1/rooms/a";
    const put = (i) => first.ask("PUT", path, { body: { workspace: scene.path(`w${i}`) } });
    const start = () => first.ask("POST", `${path}/start`);
    const erase = () => first.ask("DELETE", path);
    const racers = Array.from({ length: 60 }, (_, i) => [put, start, put, erase, put][i % 5](i));
    const statuses = (await Promise.all(racers)).map(({ status }) => status);
    const count = (status) => statuses.filter((each) => each === status).length;
    const before = await first.ask("GET", `${path}/spec`);
    assert.equal(count(201) - count(204), before.status === 200 ? 1 : 0);
    assert(Math.max(...statuses) < 500);
    await first.kill();
    const node = await RunningNode.start(scene);
    assert.equal((await node.ask("GET", `${path}/spec`)).text, before.text);
  }),
);

test(
  "a second node is refused and so is a damaged database",
  withNode({}, async (node, scene) => {
    await node.room("a");
    assertExit(await RunningNode.launch(scene).ended(), 1, /another node is using/);
    await node.get("/v1/rooms/a");
    await node.stop();
    const file = scene.path("state/node.db");
    const damaged = fs.readFileSync(file).fill(0xaa, 4096, 8192);
    fs.writeFileSync(file, damaged);
    assertExit(await RunningNode.launch(scene).ended(), 1, /storage_failed.*is damaged/);
    assert(fs.readFileSync(file).equals(damaged));
  }),
);

test(
  "a spec that no longer fits the config is kept and stops no other room",
  withNode({ agent: { model: "anthropic/some-model" } }, async (first, scene) => {
    const spec = { agent: { delivery: "native" } };
    const { path, token } = await first.room("a", spec);
    await first.room("b");
    await first.stop();
    scene.configure({ toolPolicy: { deny: ["*"] } });
    const node = await RunningNode.start(scene);
    await node.post("/v1/rooms/b/start");
    assert.equal((await node.get(path, { token })).lastError.code, "invalid_config");
    assertRefused(await node.ask("POST", `${path}/start`), 400, "invalid_config", /does not fit/);
    assert.deepEqual((await node.get(`${path}/spec`)).agent, spec.agent);
    await node.reload({ agent: { model: "anthropic/some-model" } });
    const { lastError, workspace } = await node.get(path);
    assert.deepEqual([lastError, workspace], [null, scene.path("workspaces/a")]);
  }),
);
