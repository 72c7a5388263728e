import assert from "node:assert/strict";
import { test } from "node:test";
import { Scene, assertExit } from "./scene.mjs";

const scenario = (name, body) => test(name, Scene.play(body));

scenario("help and the version go to stdout", async (scene) => {
  assert.match((await scene.run("--version")).stdout, /^roomhost \d+\.\d+\.\d+\n$/);
  const help = await scene.run("--help");
  assert.equal(help.status, 0);
  for (const command of ["run", "tools", "call", "stdio", "check"]) {
    assert.match(help.stdout, new RegExp(`^  ${command} `, "m"));
    assert.match((await scene.run(command, "--help")).stdout, /--config FILE/);
  }
});

scenario("bad usage exits 2 with one line that names the cause", async (scene) => {
  scene.configure({ mcpServers: { s: scene.faultServer("s") } });
  for (const [args, cause] of [
    [[], /a command is required/],
    [["dance"], /dance/],
    [["tools", "--jsno"], /--jsno.*roomhost tools --help/],
    [["tools", "--workspace", ""], /--workspace.*empty/],
    [["run"], /PROMPT/],
    [["run", "--model", "a/b", " "], /prompt is empty/],
    [["call", "s__echo", "{nope"], /arguments/],
    [["call", "s__echo", "[1]"], /must be a JSON object/],
  ]) {
    const result = await scene.run(...args);
    assertExit(result, 2, /^roomhost: invalid_request: .*\n$/);
    assert.match(result.stderr, cause);
    assert.equal(result.stdout, "");
  }
  assert.deepEqual(scene.saw("s", "start"), []);
});

scenario("every command refuses a missing or broken config", async (scene) => {
  const commands = [["run", "hi"], ["tools"], ["call", "x"], ["stdio"], ["check"]];
  for (const args of commands)
    assertExit(await scene.run(...args), 2, /^roomhost: invalid_config: .*roomhost\.json/);
  scene.write("roomhost.json", '{\n"mcpServers": {\n"a" 1}}');
  for (const args of commands)
    assertExit(await scene.run(...args), 2, /^roomhost: invalid_config: .*roomhost\.json.*3/);
});

scenario("check sums up a config without its secrets and starts nothing", async (scene) => {
  const crm = { url: "http://127.0.0.1:1/mcp?key=${KEY}", required: false };
  scene.configure({ mcpServers: { files: scene.faultServer("files"), crm } });
  scene.env.KEY = "hush-hush";

  const { status, stdout } = await scene.run("check");
  assert.equal(status, 0);
  assert.match(stdout, /^roomhost\.json is valid\n/);
  assert.match(stdout, /files \(stdio\)/);
  assert.match(stdout, /crm \(http, optional\)/);
  assert.doesNotMatch(stdout, /hush/);
  assert.deepEqual(scene.saw("files", "start"), []);

  delete scene.env.KEY;
  assertExit(await scene.run("check"), 2, /crm.*KEY/);
});

scenario("check refuses settings that no room could start with", async (scene) => {
  scene.configure({ agent: { model: "a/b", delivery: "native" }, toolPolicy: { deny: ["x/*"] } });
  assertExit(await scene.run("check"), 2, /invalid_config: roomhost\.json: .*toolPolicy/);
});

scenario("run says what to do without a model or its key", async (scene) => {
  scene.configure({});
  assertExit(await scene.run("run", "hi"), 2, /--model PROVIDER\/MODEL.*agent\.model/);
  const keyless = await scene.run("run", "--model", "anthropic/claude", "hi");
  assertExit(keyless, 1, /agent_failed: .*ANTHROPIC_API_KEY/);
});

scenario("--model passes on its own provider's key unless the config has one", async (scene) => {
  Object.assign(scene.env, { ANTHROPIC_API_KEY: "from-shell", OPENAI_API_KEY: "unrelated" });
  const script = 'echo "$ANTHROPIC_API_KEY/$OPENAI_API_KEY" >"$0"';
  const command = ["sh", "-c", script, scene.path("keys")];
  const keysSeen = async (providerEnv) => {
    scene.configure({ agent: { command, providerEnv } });
    assertExit(await scene.run("run", "--model", "anthropic/claude", "hi"), 1, /agent_failed/);
    return (await scene.shell("cat ../keys")).stdout;
  };
  assert.equal(await keysSeen({}), "from-shell/\n");
  assert.equal(await keysSeen({ ANTHROPIC_API_KEY: "from-config" }), "from-config/\n");
});
