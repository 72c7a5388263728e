// The questions that real OMP asks before it uses a tool.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Scene } from "./scene.mjs";

const scenario = (name, body) =>
  test(
    name,
    Scene.play(async (scene) => {
      const s = { ...scene.faultServer("s", "--tool", "a", "--tool", "b"), alwaysLoad: true };
      const agent = await scene.scriptedAgent({ approval: "always" });
      scene.configure({ mcpServers: { s }, agent });
      await body(scene);
    }),
  );

const toolsCalled = (scene) =>
  scene.saw("s", "tools/call").map((call) => JSON.parse(call).params.name);

scenario("[N5] a question is asked on the terminal until it is answered", async (scene) => {
  scene.write("prompt", "CALL s_a\nCALL s_b");
  const terminal = scene.onTerminal('"$ROOMHOST" run "$(cat prompt)"');
  for (const [times, typed] of ["maybe\n", "1\n", "\n"].entries()) {
    await terminal.printed(new RegExp(`(1\\) Approve.*?refuse: .*?){${times + 1}}`, "s"));
    terminal.child.stdin.write(typed);
  }

  const { status, stdout } = await terminal.ended();
  assert.equal(status, 0, stdout);
  assert.deepEqual(toolsCalled(scene), ["a"]);
  assert.match(stdout, /using \S*s_a.*RESULT: s\/a.*tokens: \d+ in, \d+ out/s);
});

scenario("[N5] Ctrl-C at a question cancels the turn", async (scene) => {
  const terminal = scene.onTerminal('"$ROOMHOST" run "CALL s_a"');
  await terminal.printed(/refuse: /);
  terminal.child.stdin.write("\u0003");

  const { status, stdout } = await terminal.ended();
  assert.equal(status, 1);
  assert.match(stdout, /roomhost: cancelled: /);
  assert.deepEqual(toolsCalled(scene), []);
});

scenario("[N5] with no terminal a question is refused", async (scene) => {
  const { status, stderr } = await scene.shell('yes 1 | "$ROOMHOST" run "CALL s_a"');
  assert.equal(status, 0);
  assert.match(stderr, /warning: refused .*no terminal/);
  assert.deepEqual(toolsCalled(scene), []);
});

test(
  "[N5] a server's form is filled in on the terminal",
  Scene.play(async (scene) => {
    const all = { command: "mcp-server-everything", alwaysLoad: true };
    scene.configure({ mcpServers: { all }, agent: await scene.scriptedAgent() });
    const terminal = scene.onTerminal('"$ROOMHOST" run "CALL all_trigger_elicitation_request"');
    await terminal.printed(/Server "all" asks: .*1\) answer.*refuse: /s);
    // The name cannot be left out, and the box takes only yes or no. The rest keep their defaults.
    terminal.child.stdin.write(`1\n\nAda\nperhaps\nyes\n${"\n".repeat(20)}`);

    const { status, stdout } = await terminal.ended();
    assert.equal(status, 0, stdout);
    assert.match(stdout, /RESULT: .*Name: Ada.*Agreed to terms: true/s);
  }),
);
