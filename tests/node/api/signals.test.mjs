// Stopping, reloading, and running as PID 1.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { test } from "node:test";
import { Scene, assertExit, inCheckout, until } from "../commands/scene.mjs";
import {
  RunningNode,
  asStream,
  assertRefused,
  eventually,
  textOf,
  withAgent,
  withNode,
  withServer,
} from "./node.mjs";

const patient = { flags: ["--drain", "600"] };

test(
  "SIGTERM takes no more work and lets the active turn finish within --drain",
  withNode(
    withAgent({ builtinTools: ["bash"], approval: "always" }),
    async (node) => {
      const { path } = await node.room("a");
      const prompt = 'CALL bash {"command":"echo finished"}';
      const stream = await node.post(`${path}/turns`, { prompt }, asStream);
      const { id, options } = await stream.find({ type: "question" });
      process.kill(node.pid, "SIGTERM");
      await node.logged(/stopping/);
      await node.get("/healthz");
      for (const [method, target, body] of [
        ["GET", "/readyz"],
        ["PUT", "/v1/rooms/b", { workspace: "b" }],
        ["POST", `${path}/turns`, { prompt }],
        ["POST", `${path}/tools/f__say`],
      ])
        assertRefused(await node.ask(method, target, { body }), 503, "unavailable");
      const late = [await node.get(`${path}/events`), await node.get("/v1/events")];
      await node.post(`${path}/answers/${id}`, { value: options[0] });
      const { status, text } = (await stream.ended()).at(-1);
      assert.equal(status, "completed");
      assert.match(text, /finished/);
      for (const events of late) await events.find({ type: "turn.ended", status: "completed" });
      await node.running.ended();
    },
    patient,
  ),
);

test(
  "L4: a turn that the shutdown ends says so, also after a restart",
  withNode(withAgent(), async (node, scene) => {
    const { path } = await node.room("a");
    const answer = node.post(`${path}/turns`, { prompt: "CALL hold" });
    await scene.seen("f", "tools/call");
    process.kill(node.pid, "SIGTERM");
    const outcome = await answer;
    assert.deepEqual([outcome.status, outcome.error.code], ["cancelled", "unavailable"]);
    assert.match(outcome.error.detail, /shutting down/);
    await node.running.ended();
    assert.deepEqual(await (await RunningNode.start(scene)).get(`${path}/turns/1`), outcome);
  }),
);

test(
  "a room that was restored and never used still shows while the node drains",
  withNode(withServer(), async (first, scene) => {
    const [busy, unused] = [await first.room("busy"), await first.room("unused")];
    await first.stop();
    const node = await RunningNode.start(scene, patient);
    const held = node.ask("POST", `${busy.path}/tools/f__hold`);
    await scene.seen("f", "tools/call");
    process.kill(node.pid, "SIGTERM");
    await node.logged(/stopping/);
    const { state, workspace, lastError } = await node.get(unused.path);
    assert.deepEqual([state, workspace, lastError], ["idle", unused.workspace, null]);
    assert.equal((await node.get("/v1/rooms")).rooms.length, 2);
    const events = await node.get(`${unused.path}/events`);
    process.kill(node.pid, "SIGTERM");
    await Promise.all([held, events.ended(), node.running.ended()]);
  }),
);

for (const [name, options, signals] of [
  ["with no --drain SIGTERM answers what is pending and exits", {}, ["SIGTERM"]],
  ["a second signal cuts the drain short", patient, ["SIGTERM", "SIGINT"]],
])
  test(
    name,
    withNode(
      withServer(),
      async (node, scene) => {
        const { path } = await node.room("a");
        const events = await node.get("/v1/events");
        const held = node.ask("POST", `${path}/tools/f__hold`);
        await scene.seen("f", "tools/call");
        for (const signal of signals) {
          process.kill(node.pid, signal);
          await node.logged(/stopping/);
        }
        assertRefused(await held, 409, "generation_retired");
        assert.equal((await events.ended()).at(-1).state, "idle");
        await node.running.ended();
      },
      options,
    ),
  );

test(
  "SIGHUP changes later generations only and a bad config changes nothing",
  withNode(withServer(), async (node, scene) => {
    const { path } = await node.room("a");
    const servers = async () =>
      new Set((await node.get(`${path}/tools`)).tools.map((tool) => tool.server));
    await node.post(`${path}/start`);
    await node.reload({ mcpServers: { g: scene.faultServer("g") } });
    assert.deepEqual(await servers(), new Set(["f"]));
    assert.equal((await node.post(`${path}/retire`)).generation, 1);
    assert.deepEqual(await servers(), new Set(["g"]));

    await node.reload({ mcpServers: { h: {} } });
    await node.logged(/kept the old config: invalid_config/);
    await node.post(`${path}/retire`);
    assert.deepEqual(await servers(), new Set(["g"]));
    assert.equal(await node.metric('roomhost_config_reloads_total{result="refused"}'), 1);
  }),
);

function childrenOf(pid) {
  const found = spawnSync("pgrep", ["-P", pid], { encoding: "utf8" });
  assert.ifError(found.error);
  return found.stdout.split("\n").filter(Boolean).map(Number);
}

const descendantsOf = (pid) => childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);

test(
  "L7: a room that does not close is stuck and the exit status says so",
  Scene.play(async (scene) => {
    scene.configure(withServer({ limits: { closeTimeoutMs: 200 } })(scene));
    const node = await RunningNode.start(scene);
    const { path } = await node.room("a");
    await node.post(`${path}/start`);
    const [guard] = childrenOf(node.pid);
    process.kill(guard, "SIGSTOP");
    try {
      assertRefused(await node.ask("DELETE", path), 500, "close_failed");
      assert.match((await node.get(path)).state, /stuck|retiring/);
      process.kill(node.pid, "SIGTERM");
      assertExit(await node.running.ended(), 1, /close_failed: room a/);
    } finally {
      process.kill(guard, "SIGCONT");
    }
    await until(
      () => "the guard to finish",
      () => scene.processes().length === 0 && !fs.existsSync(`/proc/${guard}/cwd`),
    );
  }),
);

function footprintOf(pid) {
  const status = fs.readFileSync(`/proc/${pid}/status`, "utf8");
  const field = (name) => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(status)[1]);
  const descriptors = fs.readdirSync(`/proc/${pid}/fd`).length;
  return { descriptors, threads: field("Threads"), kib: field("RssAnon") };
}

// The shell leaves PID 1 a child that it never started, as an entry script or an orphan would.
const orphaning = ["sh", "-c", 'sleep 0 & exec "$@"', "sh"];
const asPid1 = {
  wrapper: [
    ..."env ASAN_OPTIONS=quarantine_size_mb=0:thread_local_quarantine_size_kb=0".split(" "),
    ..."unshare --map-root-user --pid --kill-child --mount-proc".split(" "),
    ...orphaning,
  ],
  pidOf: (wrapper) => childrenOf(wrapper)[0],
};

test(
  "fault 2: as PID 1 and after 200 cycles all is back where it began",
  withNode(
    {
      mcpServers: { e: { command: inCheckout("tests/node/api/echo-server.sh") } },
      limits: { closeTimeoutMs: 1000 },
    },
    async (node) => {
      const init = node.pid;
      assert.match(fs.readFileSync(`/proc/${init}/status`, "utf8"), /^NSpid:.*\s1$/m);
      const rooms = await Promise.all([..."abcdefghij"].map((id) => node.room(id)));
      const cycle = async ({ path }, times) => {
        for (let i = 0; i < times; i++) {
          assert.equal(textOf(await node.post(`${path}/tools/e__ok`)), "ok");
          assert.equal((await node.post(`${path}/retire`)).state, "idle");
        }
      };
      const footprintAfter = async (times) => {
        await Promise.all(rooms.map((room) => cycle(room, times)));
        await until(
          () => `only the node to be left of ${descendantsOf(init)}`,
          () => descendantsOf(init).length === 1,
        );
        node.agent.destroy();
        const open = () => node.metric("roomhost_http_connections");
        await eventually("connections to close", async () => (await open().catch(() => 0)) === 1);
        return footprintOf(childrenOf(init)[0]);
      };
      const warm = await footprintAfter(3);
      const after = await footprintAfter(20);
      assert.deepEqual([after.descriptors, after.threads], [warm.descriptors, warm.threads]);
      // The replay buffers and the log's queue are still filling, towards their bounds.
      assert(after.kib - warm.kib < 4096, `${warm.kib} KiB grew to ${after.kib}`);
      assert.equal(await node.metric("roomhost_starts_total"), 230);
      await node.reload();
    },
    asPid1,
  ),
);
