// The ways in which `roomhost run` ends early.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Scene, assertExit, jsonLines, until } from "./scene.mjs";

const scenario = (name, body) => test(name, Scene.play(body));

/** Starts a turn, and waits until its agent is in the middle of a call. */
async function inMidCall(scene, ...flags) {
  const s = { ...scene.faultServer("s"), alwaysLoad: true };
  scene.configure({ mcpServers: { s }, agent: await scene.scriptedAgent() });
  const run = scene.start("run", ...flags, "CALL s_hold");
  await scene.seen("s", "tools/call");
  return run;
}

scenario("[L1] a second run is refused, and SIGINT cancels the first", async (scene) => {
  const run = await inMidCall(scene, "--json");
  assertExit(await scene.run("run", "hi"), 1, /^roomhost: workspace_busy: /);

  run.child.kill("SIGINT");
  assertExit(await run.ended(), 1, /^roomhost: cancelled: .*SIGINT\n$/);
  const events = jsonLines(run.stdout);
  assert.equal(events.find((event) => event.type === "turn.ended").status, "cancelled");
  assert.equal(events.findLast((event) => event.type === "room.state").state, "idle");
  assert.equal(scene.saw("s", "notifications/cancelled").length, 1);
});

scenario("SIGTERM during a start cleans up", async (scene) => {
  const s = scene.faultServer("s", "--gate", scene.path("never"));
  scene.configure({ mcpServers: { s }, agent: await scene.scriptedAgent() });
  const run = scene.start("run", "hi");
  await scene.seen("s", "initialize");

  run.child.kill("SIGTERM");
  assertExit(await run.ended(), 1, /^roomhost: cancelled: .*SIGTERM\n$/);
});

scenario("a closed stdout ends a turn that is printing nothing", async (scene) => {
  const run = await inMidCall(scene);
  run.child.stdout.destroy();
  assertExit(await run.ended(), 1, /^roomhost: cancelled: stdout was closed\n$/);
});

scenario("[P2] after SIGKILL the claim is free only once the processes are gone", async (scene) => {
  const run = await inMidCall(scene);
  assert(scene.claimed());

  run.child.kill("SIGKILL");
  await until(
    () => "the claim",
    () => !scene.claimed(),
  );
  const isGuard = (command) => command.includes("roomhost-guard");
  assert(scene.processes().every(isGuard), `${scene.processes()}`);
  assert.match((await scene.run("run", "--continue", "HISTORY")).stdout, /^HISTORY:/);
});

scenario("a missing agent is named and leaves nothing", async (scene) => {
  const agent = await scene.scriptedAgent({ command: ["no-such-agent"] });
  scene.configure({ mcpServers: { s: scene.faultServer("s") }, agent });
  assertExit(await scene.run("run", "hi"), 1, /^roomhost: agent_failed: .*no-such-agent/);
});
