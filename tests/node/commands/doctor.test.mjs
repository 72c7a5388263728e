import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { test } from "node:test";
import { startProvider } from "../../peers/provider.mjs";
import { Scene, inCheckout } from "./scene.mjs";

const scenario = (name, body) => test(name, Scene.play(body));

async function assertFinds(scene, expectedStatus, ...lines) {
  const { status, stdout, stderr } = await scene.run("doctor");
  for (const line of lines) assert.match(stdout, new RegExp(line.source, "m"));
  assert.equal(status, expectedStatus, stdout + stderr);
  return stdout;
}

/** The origin of a port that was this test's a moment ago. */
async function closedOrigin() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}

scenario("a sound room is ready, and its trial leaves nothing", async (scene) => {
  const mcpServers = { f: scene.faultServer("f", "--tool", "one"), g: scene.faultServer("g") };
  scene.configure({ mcpServers, agent: await scene.scriptedAgent() });
  await assertFinds(
    scene,
    0,
    /^ok +program: .*\/roomhost\/omp\/omp, the fast form/,
    /^ok +model: 127.0.0.1 listens/,
    /^ok +server f: 1 tool$/,
    /^ok +agent: starts with the model scripted$/,
    /^ok +room: .*\n\nready$/,
  );
  assert.deepEqual(fs.readdirSync(scene.path("home/.local/state/roomhost/run/rooms")), []);
});

scenario("P5: every broken part is named at once, with its remedy", async (scene) => {
  scene.env.SECRET = "hush-hush";
  const origin = await closedOrigin();
  scene.configure({
    agent: { command: ["no-omp"], baseUrl: `${origin}/v1?key=\${SECRET}`, model: "m" },
    mcpServers: {
      absent: { command: "no-such-program" },
      crashes: { command: "sh", args: ["-c", "echo no use for $K >&2; exit 3"], env: { K: "${SECRET}" } },
      mute: { command: "sh", args: ["-c", "cat >/dev/null"], startTimeoutMs: 1 },
      down: { url: `${origin}/mcp?key=\${SECRET}`, required: false },
      sound: scene.faultServer("sound"),
    },
  });
  const report = await assertFinds(
    scene,
    1,
    /^warning +model: cannot reach .*\n +to mend: .*agent\.baseUrl/,
    /^warning +sandbox: off.*\n +to mend: .*"sandbox": true/,
    /^FAILED +server absent: .*not found.*\n +to mend: install it/,
    /^FAILED +server crashes: .*status 3.*no use for.*\n +to mend: run its command by hand/,
    /^FAILED +server mute: .*\n +to mend: .*startTimeoutMs/,
    /^warning +server down: .*refused.*\n +to mend: check/,
    /^ok +server sound: /,
    /^FAILED +agent: .*npm install/,
    /^4 to mend$/,
  );
  assert.doesNotMatch(report, /hush/);
});

scenario("N7: it says which program the agent is", async (scene) => {
  const program = async (agent) => {
    scene.configure({ agent: { model: "anthropic/no-key", ...agent } });
    return /^\w+ +program: .*/m.exec((await scene.run("doctor")).stdout)[0];
  };
  for (const command of ["omp", "other"])
    assert.match(await program({ command }), new RegExp(`^ok .*agent.command is set, to "${command}"`));
  scene.env.XDG_DATA_HOME = scene.path("data");
  assert.match(await program(), /^ok .*omp on PATH; `roomhost install omp`/);
  fs.mkdirSync(scene.path("data/roomhost/omp"), { recursive: true });
  fs.writeFileSync(scene.path("data/roomhost/omp/omp"), "");
  assert.match(await program(), /^warning .*for another release/);
});

scenario("a missing key is named, and the servers are still tried", async (scene) => {
  const mcpServers = { f: scene.faultServer("f") };
  const model = "anthropic/claude-sonnet-4-5";
  scene.configure({ mcpServers, agent: { model } });
  await assertFinds(scene, 1, /^FAILED +key: .*export ANTHROPIC_API_KEY/, /^ok +server f/);
  const providerEnv = { ANTHROPIC_API_KEY: "${ANTHROPIC_API_KEY}" };
  scene.configure({ mcpServers, agent: { model, providerEnv } });
  await assertFinds(scene, 1, /^FAILED +config: .*ANTHROPIC_API_KEY is not set/, /^ok +server f/);
});

scenario("a resolver is asked, and its servers are tried", async (scene) => {
  const command = ["node", inCheckout("tests/peers/resolver.mjs"), scene.workspace];
  scene.configure({ resolver: { command } });
  scene.write("answer", JSON.stringify({ mcpServers: { given: scene.faultServer("given") } }));
  await assertFinds(scene, 0, /^ok +resolver: answers\nok +server given: /);
  scene.write("answer", "FAIL");
  await assertFinds(scene, 1, /^FAILED +resolver: .*\n +to mend: give it/);
});

scenario("the workspace's conversation outlives a trial in its room", async (scene) => {
  const command = ["node", inCheckout("tests/peers/resolver.mjs"), scene.workspace];
  scene.configure({ resolver: { command } });
  scene.write("answer", '{"mcpServers": {}}');
  await scene.run("tools");
  const { room } = JSON.parse(fs.readFileSync(`${scene.workspace}/requests`, "utf8"));
  const folder = scene.path(`home/.local/state/roomhost/run/rooms/${room}/sessions`);
  fs.mkdirSync(folder, { recursive: true });
  await assertFinds(scene, 0, /^ready$/);
  assert.equal(fs.readFileSync(`${scene.workspace}/requests`, "utf8").split(room).length, 3);
  assert(fs.existsSync(folder));
});

scenario("what fails only together is found", async (scene) => {
  const server = (name) => scene.faultServer(name, "--tool", "one");
  scene.configure({ mcpServers: { a: server("a"), b: server("b") }, limits: { tools: 1 } });
  await assertFinds(scene, 1, /^ok +server b/, /^FAILED +room: .*limits\.tools/);
});

scenario("without the sandbox that it asks for, nothing is started", async (scene) => {
  scene.configure({ sandbox: true, mcpServers: { f: scene.faultServer("f") } });
  scene.env.PATH = scene.workspace;
  await assertFinds(scene, 1, /^FAILED +sandbox: bwrap is not on PATH\n.*bubblewrap/);
  fs.writeFileSync(`${scene.workspace}/bwrap`, "#!/bin/sh\necho no namespace >&2; exit 1", { mode: 0o755 });
  await assertFinds(scene, 1, /^FAILED +sandbox: .*sandbox: no namespace\n +to mend: .*(namespaces|container)/);
  assert.deepEqual(scene.saw("f", "start"), []);
  scene.env.PATH = process.env.PATH;
  scene.configure({ sandbox: true });
  await assertFinds(scene, 0, /^ok +sandbox: on/);
});

scenario("S5: the cure fits what refuses the namespaces", async (scene) => {
  // Each user namespace has limits of its own, so the machine's are not touched.
  const without = (kind) =>
    scene.shell(`unshare -Ur sh -c 'echo 0 > /proc/sys/user/max_${kind}_namespaces && exec $ROOMHOST doctor'`);
  scene.configure({});
  assert.match((await without("user")).stdout, /^ok +sandbox: off, and none can.*\n.*sysctl user.max_user_namespaces=/m);
  scene.configure({ sandbox: true });
  assert.match((await without("net")).stdout, /^warning +sandbox: on, but.*\n.*sysctl user.max_net_namespaces=/m);
  scene.configure({ sandbox: { network: false } });
  assert.match((await without("net")).stdout, /^FAILED +sandbox: none can be made/m);
  await assertFinds(scene, 0, /^ok +sandbox: on, with a restricted network/);
});

scenario("S1: the relay is tried in each format, with a request that costs nothing", async (scene) => {
  const peer = await startProvider({ key: "sk-planted-key" });
  const find = (provider, ...lines) => {
    scene.configure({ agent: { model: "m", command: "false", provider: { key: "sk-planted-key", ...provider } } });
    return assertFinds(scene, 1, ...lines);
  };
  try {
    for (const [api, base] of Object.entries({ anthropic: "", "openai-responses": "/v1", gemini: "", "openai-chat": "/v1" }))
      await find({ api, url: peer.url + base }, /^ok +relay: reaches the provider/, /^warning +sandbox: .*read the provider's key/);
    assert.deepEqual(
      peer.requests.map(({ url }) => url),
      ["/v1/messages/count_tokens", "/v1/responses/input_tokens", "/v1beta/models/m:countTokens", "/v1/chat/completions"],
    );
    assert.deepEqual(peer.requests[3].body.messages, []);

    const refused = { api: "anthropic", url: peer.url, key: "sk-wrong-secret" };
    assert.doesNotMatch(await find(refused, /^FAILED +relay: .*401.*\n.*agent.provider.key/), /wrong-secret/);
    await find({ api: "openai-chat", url: peer.url }, /^warning +relay: .*HTTP 404/);
    await find({ api: "anthropic", url: await closedOrigin() }, /^warning +relay: .*refused.*\n.*url/);

    // A request for the provider's own address would go to this proxy.
    const proxy = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1").unref();
    await once(proxy, "listening");
    proxy.on("connection", () => peer.requests.push("proxied"));
    scene.env.HTTPS_PROXY = scene.env.https_proxy = `http://127.0.0.1:${proxy.address().port}`;
    await find({ api: "anthropic" }, /^ok +relay: works.*not asked/);
    assert(!peer.requests.includes("proxied"));
  } finally {
    peer.close();
  }
});

scenario("S1: a sealed agent starts with the provider that its resolver gives", async (scene) => {
  const command = ["node", inCheckout("tests/peers/resolver.mjs"), scene.workspace];
  const provider = { api: "anthropic", key: "sk-planted-key", url: await closedOrigin() };
  scene.write("answer", JSON.stringify({ mcpServers: {}, provider }));
  const sealed = { sandbox: { network: false }, budget: { roomTokens: 1000 } };
  scene.configure({ resolver: { command }, agent: { model: "claude-sonnet-4-5" }, ...sealed });
  await assertFinds(scene, 0, /^ok +key: .*resolver/, /^ok +agent: starts/);
});

scenario("without a config it points to init", (scene) =>
  assertFinds(scene, 2, /^FAILED +config: .*\n +to mend: .*roomhost init/),
);

scenario("Ctrl-C ends the trials", async (scene) => {
  scene.configure({ mcpServers: { f: scene.faultServer("f", "--gate", scene.path("never")) } });
  const running = scene.start("doctor");
  await scene.seen("f", "initialize");
  running.child.kill("SIGINT");
  const { status, stdout, stderr } = await running.ended();
  assert.match(stderr, /interrupted by SIGINT/);
  assert.doesNotMatch(stdout, /FAILED|ready/);
  assert.equal(status, 1);
});
