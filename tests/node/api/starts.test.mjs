// Starts that come in a burst or are cut short, and what can happen to a room's folders.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { until } from "../commands/scene.mjs";
import { assertRefused, atOnce, eventually, withAgent, withNode, withServer } from "./node.mjs";

/** A config whose agents start only once the scene has the file `gate`. */
const withGatedAgent = (more) => (scene) => {
  const wait = 'until [ -e "$0" ]; do sleep 0.02; done; exec omp "$@"';
  return withAgent({ command: ["sh", "-c", wait, scene.path("gate")] }, more)(scene);
};

const shows = (node, path, wanted) =>
  eventually(`${path} to be ${JSON.stringify(wanted)}`, async () => {
    const status = await node.get(path);
    return Object.entries(wanted).every(([key, value]) => status[key] === value);
  });

test(
  "Q1: agents start one after another, and the wait shows in the status and the metrics",
  withNode(withGatedAgent({ node: { maxStartingAgents: 1 } }), async (node, scene) => {
    const events = await node.get("/v1/events");
    const turns = [];
    for (const id of ["c", "a", "b"]) {
      const { path } = await node.room(id);
      turns.push(node.post(`${path}/turns`, { prompt: id }));
      if (id === "c") await scene.seen("f", "initialize");
      await shows(node, path, { state: "starting", waitingToStart: id !== "c" });
    }
    assert.equal(await node.metric("roomhost_agents_starting"), 1);
    assert.equal(await node.metric("roomhost_starts_waiting"), 2);
    const { path } = await node.room("plain", { agent: null });
    await node.post(`${path}/tools/f__echo`);

    fs.writeFileSync(scene.path("gate"), "");
    const texts = (await Promise.all(turns)).map(({ text }) => text);
    assert.deepEqual(texts, ["ECHO: c", "ECHO: a", "ECHO: b"]);
    await events.find({ type: "turn.ended", room: "b" });
    const live = events.events.filter(({ type, state }) => type === "room.state" && state === "live");
    assert.deepEqual(live.map(({ room }) => room), ["plain", "c", "a", "b"]);
    assert.equal(await node.metric("roomhost_starts_waiting"), 0);
    assert((await node.metric("roomhost_start_wait_seconds_total")) > 0);
  }),
);

test(
  "Q1: a start that times out may be retried",
  withNode(withGatedAgent({ mcpServers: {}, limits: { startTimeoutMs: 100 } }), async (node) => {
    const refused = await node.ask("POST", `${(await node.room("a")).path}/start`);
    assert.match(refused.body.detail, /startTimeoutMs is 100/);
    assert(refused.body.retryable);
  }),
);

test(
  "L6: turns that were accepted run in the next generation if the room is retired while it starts",
  withNode(withGatedAgent(), async (node, scene) => {
    const { path } = await node.room("a");
    for (const prompt of ["one", "two", "three"]) await node.post(`${path}/turns`, { prompt }, atOnce);
    await scene.seen("f", "initialize");
    await node.post(`${path}/retire`, { drain: true });
    fs.writeFileSync(scene.path("gate"), "");
    await shows(node, `${path}/turns/3`, { status: "completed" });
    const { turns } = await node.get(`${path}/turns`);
    assert.deepEqual(turns.map(({ text }) => text), ["ECHO: three", "ECHO: two", "ECHO: one"]);
    assert.equal((await node.get(path)).generation, 2);
  }),
);

test(
  "L1: a workspace that is deleted and made again never has two owners",
  withNode(withServer(), async (node) => {
    const first = await node.room("first");
    const second = await node.room("second", { workspace: first.workspace });
    const events = await node.get("/v1/events");
    await node.post(`${first.path}/start`);
    fs.rmSync(first.workspace, { recursive: true });
    fs.mkdirSync(first.workspace);
    await eventually("the second room to start", async () => {
      const answer = await node.ask("POST", `${second.path}/start`);
      if (answer.status !== 200) assertRefused(answer, 409, "workspace_busy");
      return answer.status === 200;
    });
    const { state, lastError } = await node.get(first.path);
    assert.equal(state, "idle");
    assert.match(lastError.detail, /deleted, moved or replaced/);
    await events.find({ room: "first", type: "room.state", state: "idle" });
  }),
);

test(
  "L8: a room whose agent left a deep and a crowded folder is retired and deleted",
  withNode(withAgent(), async (node, scene) => {
    const { path } = await node.room("a");
    await node.post(`${path}/start`);
    const rooms = scene.path("state/rooms");
    for (const folder of [`${rooms}/a/overlay/home`, `${rooms}/a`]) {
      assert(fs.existsSync(folder));
      fs.mkdirSync(`${folder}${"/d".repeat(300)}`, { recursive: true });
      for (let i = 0; i < 2000; i++) fs.writeFileSync(`${folder}/d/${i}`, "");
    }
    assert.equal((await node.post(`${path}/retire`)).lastError, null);
    assert(!fs.existsSync(`${rooms}/a/overlay`));
    await node.ok("DELETE", path);
    assert(!fs.existsSync(`${rooms}/a`));
    await until(
      () => "the trash to be emptied",
      () => !fs.existsSync(`${rooms}/.trash`),
    );
  }),
);
