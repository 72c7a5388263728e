// `roomhost run` with real OMP and the scripted model.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startProvider } from "../../peers/provider.mjs";
import { Scene, assertExit, jsonLines } from "./scene.mjs";

const scenario = (name, body) => test(name, Scene.play(body));

scenario("run answers from a file that the real filesystem server read", async (scene) => {
  const files = { command: "mcp-server-filesystem", args: ["${workspaceFolder}"] };
  scene.configure({ mcpServers: { files }, agent: await scene.scriptedAgent() });
  scene.write("notes.txt", "Buy milk");

  const { status, stdout, stderr } = await scene.run("run", "Summarise notes.txt");
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  assert.match(stdout, /Buy milk.*\n$/s);
});

scenario("[L10] --continue resumes the workspace's last conversation only", async (scene) => {
  scene.configure({ agent: await scene.scriptedAgent() });
  const said = async (...args) => (await scene.run("run", ...args)).stdout;
  await said("forgotten");
  assert.equal((await scene.shell('printf kept | "$ROOMHOST" run -')).stdout, "ECHO: kept\n");

  await scene.shell("ln -s workspace ../link");
  assert.equal(await said("--continue", "--workspace", "../link/", "HISTORY"), "HISTORY: kept\n");
  assert.match(await said("--continue", "--workspace", "../new", "HISTORY"), /^HISTORY: ?\n$/);
});

scenario("[P6] --json prints every event and the operator alone gets a cause", async (scene) => {
  const script = 'echo out of cheese >&2; exec node "$@"';
  const args = ["-c", script, "sh", ...scene.faultServer("s").args];
  const s = { command: "sh", args, alwaysLoad: true };
  scene.configure({ mcpServers: { s }, agent: await scene.scriptedAgent() });

  const { status, stdout, stderr } = await scene.run("run", "--json", "CALL s_drop");
  assert.equal(status, 0);
  const events = jsonLines(stdout);
  const of = (type) => events.filter((event) => event.type === type);
  const states = of("room.state").map((event) => event.state);
  assert.deepEqual(states, ["starting", "live", "retiring", "idle"]);
  const [{ text, usage }] = of("turn.ended");
  const deltas = of("turn.text").map((event) => event.delta);
  assert.equal(deltas.join(""), text);
  assert(usage.input > 0);
  assert.match(text, /^RESULT: /);
  assert.doesNotMatch(text, /cheese/);
  assert.match(stderr, /drop failed: server_failed: .*status 9.*out of cheese/);
});

scenario("[S4] run goes through the config's provider, with the model that is named, within its budget", async (scene) => {
  const provider = await startProvider({ key: "sk-dummy" });
  try {
    const agent = { model: "first", provider: { api: "anthropic", url: provider.url, key: "sk-dummy" } };
    scene.configure({ agent, budget: { turnTokens: 100 } });
    assert.equal((await scene.run("run", "--model", "second", "SAY hello")).stdout, "hello\n");
    assert.equal(provider.requests.at(-1).body.model, "second");
    assertExit(await scene.run("run", 'CALL bash {"command":"true"}'), 1, /^roomhost: budget_exceeded: .*turnTokens/m);
  } finally {
    provider.close();
  }
});

scenario("a model that refuses fails the command", async (scene) => {
  scene.configure({ agent: await scene.scriptedAgent() });
  assertExit(await scene.run("run", "FAIL 400"), 1, /^roomhost: agent_failed: .*400/);
});
