import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { Scene, assertExit, inCheckout } from "./scene.mjs";

const scenario = (name, body) => test(name, Scene.play(body));
const schemaText = fs.readFileSync(inCheckout("config/schema.json"), "utf8");
const validate = new AjvJsonSchemaValidator().getValidator(JSON.parse(schemaText));

const textOf = (scene, name) => fs.readFileSync(join(scene.workspace, name), "utf8");

function put(folder, name, content) {
  fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
  fs.writeFileSync(join(folder, name), JSON.stringify(content));
}

/** Gives the config that it wrote, which must fit the schema. */
async function init(scene, ...flags) {
  fs.rmSync(join(scene.workspace, "roomhost.json"), { force: true });
  const { status, stdout, stderr } = await scene.run("init", ...flags);
  assert.equal(status, 0, stderr);
  const config = JSON.parse(textOf(scene, "roomhost.json"));
  assert.equal(validate(config).errorMessage, undefined, JSON.stringify(config));
  return { config, stdout, stderr };
}

scenario("with nothing to go on, it writes a config that works", async (scene) => {
  const { config, stderr } = await init(scene);
  assert.deepEqual([config.mcpServers, config.agent, stderr], [{}, undefined, ""]);
  assert.deepEqual([config.node, config.checkpoints], [{ maxLiveAgents: "auto" }, true]);
  assert.equal(textOf(scene, config.$schema), schemaText);
  assert.equal((await scene.run("init", "--schema")).stdout, schemaText);
  assert.equal((await scene.run("check")).status, 0);
});

scenario("a copy keeps its node's keys, and limits the agents unless it already does", async (scene) => {
  for (const node of [{ maxRooms: 3 }, { maxLiveAgents: 2 }]) {
    scene.write("old.json", JSON.stringify({ mcpServers: {}, node }));
    assert.deepEqual((await init(scene, "--from", "old.json")).config.node, { maxLiveAgents: "auto", ...node });
  }
});

scenario("the agent follows the key that is set, or the model that is named", async (scene) => {
  scene.env.OPENAI_API_KEY = "hush-hush";
  const provider = { api: "openai-responses", key: "${OPENAI_API_KEY}", prices: { input: 1.25, output: 10, cacheRead: 0.125 } };
  const always = { toolResults: "full", recovery: "resume" };
  assert.deepEqual((await init(scene)).config.agent, { model: "gpt-5", provider, ...always });
  const routed = await init(scene, "--model", "groq/qwen3");
  assert.deepEqual(routed.config.agent.providerEnv, { GROQ_API_KEY: "${GROQ_API_KEY}" });
  const local = await init(scene, "--model", "ollama/qwen3");
  assert.deepEqual(local.config.agent, { model: "ollama/qwen3", ...always });
  const keyless = await init(scene, "--model", "anthropic/claude-sonnet-4-5");
  assert.match(keyless.stderr, /warning: .*ANTHROPIC_API_KEY is not set/);
});

scenario("--agent writes a config for each kind", async (scene) => {
  Object.assign(scene.env, { ANTHROPIC_API_KEY: "dummy", OPENAI_API_KEY: "dummy", GEMINI_API_KEY: "dummy" });
  const written = [];
  for (const flags of [["claude"], ["codex", "--model", "gpt-5.1-codex"], ["gemini"], ["opencode", "--model", "google/g"], ["acp"]]) {
    const { config, stdout, stderr } = await init(scene, "--agent", ...flags);
    assert.doesNotMatch(stderr, /agent/);
    assert.match(stdout, flags[0] === "acp" ? /to do: .*agent.command/ : new RegExp(`roomhost install ${flags[0]}`));
    written.push([config.agent.kind, config.agent.model, config.agent.provider.api]);
  }
  assert.deepEqual(written, [
    ["claude", "claude-sonnet-4-5", "anthropic"],
    ["codex", "gpt-5.1-codex", "openai-responses"],
    ["gemini", "gemini-2.5-pro", "gemini"],
    ["opencode", "g", "gemini"],
    ["acp", "claude-sonnet-4-5", "anthropic"],
  ]);
});

scenario("it takes the project's file and only points to the user's own", async (scene) => {
  const env = { KEY: "${KEY}", ASKED: "${input:api-key}" };
  scene.env.KEY = "hush-hush";
  put(scene.workspace, ".mcp.json", { mcpServers: {} });
  put(scene.workspace, ".vscode/mcp.json", { servers: { notes: { command: "notesd", env } } });
  put(scene.env.HOME, ".claude.json", { mcpServers: { own: { command: "x", env: { K: "v" } } } });
  const { config, stdout, stderr } = await init(scene);
  const notes = { command: "notesd", env: { KEY: "${KEY}", ASKED: "${API_KEY}" } };
  assert.deepEqual(config.mcpServers, { notes });
  assert.match(stdout, /notes, from \.vscode\/mcp\.json\n[^]*not used: \S+\/\.claude\.json/);
  assert.match(stderr, /is now the variable[^]*API_KEY is not set/);

  await init(scene, "--from", join(scene.env.HOME, ".claude.json"));
  assert.equal(fs.statSync(join(scene.workspace, "roomhost.json")).mode & 0o777, 0o600);
});

scenario("a server's sign-in settings are copied without reading its key", async (scene) => {
  const oauth = { grant: "client_credentials", clientId: "a", privateKey: "${file:./key.pem}" };
  const mcpServers = { crm: { url: "https://crm.example/mcp", oauth, era: "modern" } };
  put(scene.workspace, ".mcp.json", { mcpServers });
  assert.deepEqual((await init(scene)).config.mcpServers, mcpServers);
});

scenario("what it writes from each client's file fits the schema", async (scene) => {
  const folder = inCheckout("tests/config/clients");
  for (const name of fs.readdirSync(folder)) {
    const { config } = await init(scene, "--from", join(folder, name));
    assert.notDeepEqual(config.mcpServers, {}, name);
  }
});

scenario("C10: a client's tool rules give the same tools afterwards", async (scene) => {
  const server = (name) => {
    const tools = ["read_a", "read_b", "erase"].flatMap((tool) => ["--tool", tool]);
    const { command, args } = scene.faultServer(name, ...tools);
    return { type: "local", command: [command, ...args], timeout: 100_000 };
  };
  put(scene.workspace, "opencode.json", {
    mcp: { one: server("one"), two: server("two"), off: { ...server("off"), enabled: false } },
    tools: { "one*": false, "one_read_*": true, two_erase: false },
  });
  assert.equal((await init(scene)).config.mcpServers.off.enabled, false);
  const { stdout } = await scene.run("tools");
  const names = ["one__read_a", "one__read_b", "two__read_a", "two__read_b"];
  assert.deepEqual(stdout.match(/^\S+/gm), names);
});

scenario("it overwrites nothing, and writes nothing when it fails", async (scene) => {
  scene.write("both.json", '{"mcpServers": {"s": {"command": "x", "url": "http://h"}}}');
  scene.write("other.json", '{"name": "a package"}');
  put(scene.workspace, "far/own.json", { resolver: { command: ["./resolve"] } });
  fs.symlinkSync("target", join(scene.workspace, "link.json"));
  const before = fs.readdirSync(scene.workspace);
  for (const [flags, cause] of [
    [["--from", "absent.json"], /absent\.json: cannot be read/],
    [["--from", "both.json"], /mcpServers\.s: has both/],
    [["--from", "other.json"], /no MCP servers found/],
    [["--from", "far/own.json"], /resolver: may hold paths/],
    [["--model", "sonnet"], /must be provider\/model/],
    [["--agent", "claude", "--model", "openai/gpt-5"], /cannot set up "openai\/gpt-5" for kind claude/],
    [["--agent", "vim"], /vim.*codex/],
    [["--config", "both.json"], /both\.json is already there/],
    [["--config", "link.json"], /link\.json is already there/],
    [["--config", "new.toml"], /writes JSON/],
  ])
    assertExit(await scene.run("init", ...flags), 2, cause);
  assert.deepEqual(fs.readdirSync(scene.workspace), before);
  assert.match(textOf(scene, "both.json"), /"url"/);

  scene.write("roomhost.schema.json", "mine");
  assert.match((await init(scene)).stderr, /schema\.json is already there/);
  assert.equal(textOf(scene, "roomhost.schema.json"), "mine");
});

const stdio = (more) => ({ mcpServers: { s: { command: "x", ...more } } });
const http = (more) => ({ mcpServers: { s: { url: "https://h/mcp", ...more } } });
const agent = (more) => ({ agent: { model: "a/b", ...more } });

const relayed = (more) => ({ agent: { model: "m", provider: { api: "gemini", key: "k", ...more } } });
const prices = { input: 3, output: 15, cacheRead: 0 };

const valid = [
  { mcpServers: {}, files: true, checkpoints: false, repository: { url: "https://git.example/r", ref: "main", headers: { A: "b" } } },
  { agent: { ...relayed().agent, kind: "gemini" } },
  { "//": "a note", $schema: "x", mcpServers: { "// too": 1 } },
  stdio({ args: ["a", 1], env: { A: 1, B: null }, envFile: "env", env_vars: ["HOME"], cwd: "d" }),
  stdio({ type: "stdio", required: false, prefix: false, alwaysLoad: true, enabled: true }),
  stdio({ startTimeoutMs: 86_400_000, callTimeoutMs: 1, includeTools: [], excludeTools: ["a"] }),
  stdio({ era: "modern", sampling: false, elicitation: false, roots: true }),
  http({ type: "sse", url: "${URL:-https://h}", headers: { A: "b" }, caFile: "ca.pem" }),
  http({ oauth: { grant: "client_credentials", clientId: "a", clientSecret: "b", scopes: "c d" } }),
  http({ oauth: false }),
  { mcpServers: { a: { enabled: false, anything: 1 }, b: { disabled: true } } },
  { resolver: { command: ["./r"], env: { A: "b" } } },
  { resolver: { url: "https://h", headers: { A: "b" }, caFile: "ca.pem" } },
  { resolver: null, agent: null, platform: null },
  agent({ command: "omp", args: [], instructions: "", builtinTools: [], approval: "writes" }),
  agent({ contextWindow: 32000, maxTokens: 4000, images: false, toolResults: "full", recovery: "resume" }),
  agent({ approval: { ask: ["bash", "crm/delete_*"], allow: ["crm/delete_draft"] } }),
  agent({ baseUrl: "http://h/v1", apiKey: "k", delivery: "${D:-native}", env: {}, providerEnv: {} }),
  { platform: { name: "p", server: { command: "x" }, endpointPath: "/m", callerParam: "c" } },
  { platform: { name: "p", browserTool: "t", browserArgs: {} } },
  { identity: { agentId: 7, workspaceId: "w" }, activity: { toolNames: false }, sandbox: true },
  { toolPolicy: { allow: ["*"], deny: ["a/b*"] }, sandbox: { read: ["/a"], write: [] } },
  { limits: { idleTimeoutMs: 0 }, workspace: "w", workspaceRoot: "r" },
  { node: { allowedHosts: ["h"], allowedOrigins: [], publicUrl: "https://n", maxRooms: 2_147_483_647 } },
  { node: { maxLiveAgents: "auto" }, limits: { agentWaitTimeoutMs: 1 } },
  { node: { maxLiveAgents: 1 } },
  { ...relayed({ prices, alsoModels: { small: prices }, allowTools: ["url"] }), budget: { turnTokens: 1, roomCost: 0.5 } },
  relayed({ url: "https://h/v1", headers: { A: "b" }, caFile: "ca.pem", alsoModels: ["small"] }),
  { sandbox: { network: { allow: ["*.example.org"] } }, ...stdio({ network: false }) },
  { labels: { customer: "acme" }, limits: { memoryBytes: 2 ** 40, processes: 1, diskBytes: 0 } },
];

const invalid = [
  { checkpoint: true },
  { files: ["a"] },
  { repository: "acme/shop" },
  { mcpServers: {}, repository: { url: "https://git.example/r", header: {} } },
  agent({ kind: "cursor" }),
  { mcpServer: {} },
  { mcpServers: { s: {} } },
  stdio({ url: "https://h" }),
  stdio({ command: "" }),
  stdio({ args: "a" }),
  stdio({ requried: false }),
  stdio({ required: "false" }),
  stdio({ includeTools: ["a*"] }),
  stdio({ callTimeoutMs: 3_600_001 }),
  stdio({ era: "2025" }),
  http({ url: "ftp://h" }),
  http({ type: "ws" }),
  http({ oauth: { grant: "password" } }),
  { resolver: {} },
  { resolver: { command: "r", headers: {} } },
  agent({ approval: "sometimes" }),
  agent({ toolResults: "all" }),
  agent({ recovery: "retry" }),
  agent({ approval: { allow: ["read"] } }),
  agent({ approval: { ask: "bash" } }),
  agent({ contextWindow: 0 }),
  agent({ maxTokens: 1.5 }),
  agent({ images: 1 }),
  agent({ modle: "a/b" }),
  { platform: {} },
  { platform: { name: "p", endpointPath: "m" } },
  { identity: { agent: "a" } },
  { toolPolicy: { deny: ["erase"] } },
  { activity: { toolNames: 0 } },
  { sandbox: "on" },
  { limits: { tools: 1.5 } },
  { node: { maxRooms: 0 } },
  { node: { maxLiveAgents: 0 } },
  { node: { maxLiveAgents: "all" } },
  relayed({ api: "openai" }),
  relayed({ prices: { input: 3 } }),
  relayed({ prices: { ...prices, output: -1 } }),
  relayed({ alowTools: [] }),
  { ...relayed(), budget: { turnTokens: 1.5 } },
  { ...relayed(), budget: { tokens: 1 } },
  { sandbox: { network: { allow: "example.org" } } },
  { labels: { "a b": "c" } },
  { limits: { memoryBytes: "1G" } },
];

scenario("the schema and the reader take and refuse the same configs", async (scene) => {
  scene.write("env", "");
  for (const config of [...valid, ...invalid]) {
    scene.write("roomhost.json", JSON.stringify(config));
    const { status, stderr } = await scene.run("check");
    const verdicts = { reader: status === 0 && stderr === "", schema: validate(config).valid };
    const expected = valid.includes(config);
    assert.deepEqual(verdicts, { reader: expected, schema: expected }, JSON.stringify(config) + stderr);
  }
});
