import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { Scene, assertExit, until } from "./scene.mjs";

const scenario = (name, body) => test(name, Scene.play(body));
const withServer = (scene, ...flags) =>
  scene.configure({ mcpServers: { s: scene.faultServer("s", ...flags) } });

scenario("tools lists the catalog with no agent, no provider key and no state folder", async (scene) => {
  const s = scene.faultServer("s", "--tool", "find-Open", "--tool", "add");
  const agent = { command: ["false"], model: "a/b", providerEnv: { KEY: "${NOT_SET}" } };
  scene.configure({ mcpServers: { s }, agent });

  const table = await scene.run("tools");
  assert.equal(table.stdout, "s__add        The tool add\ns__find-Open  The tool find-Open\n");
  assert.equal(table.stderr, "");
  const { inputSchema, ...tool } = JSON.parse((await scene.run("tools", "--json")).stdout)[1];
  assert.equal(inputSchema.type, "object");
  assert.deepEqual(tool, {
    name: "s__find-Open",
    agentName: "mcp__s_find_open",
    server: "s",
    tool: "find-Open",
    label: "S: Find Open",
    description: "The tool find-Open",
    loadMode: "discoverable",
  });
  assert(!existsSync(scene.env.HOME));
});

scenario("call reads a file through the real filesystem server", async (scene) => {
  const files = { command: "mcp-server-filesystem", args: ["${workspaceFolder}"] };
  scene.configure({ mcpServers: { files } });
  scene.write("notes.txt", "Buy milk");

  for (const name of ["files__read_text_file", "mcp__files_read_text_file"]) {
    const { status, stdout, stderr } = await scene.run("call", name, '{"path":"notes.txt"}');
    assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: "Buy milk\n", stderr: "" });
  }
});

scenario("[T10] call takes arguments on stdin and keeps their spelling", async (scene) => {
  withServer(scene);
  const payload = `{"n":9007199254740993,"p":1.10,"h":"\\ud83d","big":"${"x".repeat(300_000)}"}`;
  scene.write("arguments.json", payload);

  const piped = await scene.shell('cat arguments.json | "$ROOMHOST" call s__echo - --json');
  assert.equal(piped.stdout, `{"content":[],"structuredContent":${payload}}\n`);
  const redirected = await scene.shell('"$ROOMHOST" call s__echo - <arguments.json');
  assert.equal(redirected.stdout, `${payload}\n`);
  assertExit(await scene.shell('yes | "$ROOMHOST" call s__echo -'), 1, /pendingBytes/);
});

scenario("call names the content that is not text", async (scene) => {
  withServer(scene);
  const content = [
    { type: "image", data: "AAAA", mimeType: "image/png" },
    { type: "resource", resource: { uri: "note:1", text: "embedded" } },
  ];
  const result = JSON.stringify({ content });
  const { stdout } = await scene.run("call", "s__verbatim", JSON.stringify({ result }));
  assert.equal(stdout, "[image image/png]\nembedded\n");
});

scenario("call exits 1 for each way in which a call fails", async (scene) => {
  withServer(scene);
  const refused = await scene.run("call", "s__fail", '{"text":"no such page"}');
  assert.deepEqual([refused.status, refused.stdout], [1, "no such page\n"]);
  const died = await scene.run("call", "s__drop", '{"stderr":"out of cheese"}');
  assertExit(died, 1, /^roomhost: server_failed: .*status 9.*out of cheese/m);
  for (const typo of ["s__ecoh", "echo", "s__ec"])
    assertExit(await scene.run("call", typo), 1, /unknown_tool: .*did you mean s__echo\?/);
  assertExit(await scene.run("call", "zzz"), 1, /unknown_tool: .*roomhost tools/);
});

scenario("[L9] a required server fails the command and an optional one warns", async (scene) => {
  const s = scene.faultServer("s", "--tool", "works");
  scene.configure({ mcpServers: { s, gone: { command: "no-such-program" } } });
  assertExit(await scene.run("tools"), 1, /^roomhost: server_failed: .*gone.*not found.*\n$/);

  scene.configure({ mcpServers: { s, gone: { command: "no-such-program", required: false } } });
  const { status, stdout, stderr } = await scene.run("call", "s__works");
  assert.deepEqual([status, stdout], [0, "s/works\n"]);
  assert.match(stderr, /^roomhost: warning: server_failed: .*gone.*not found.*\n$/);
});

scenario("an optional server that is tried again and again is reported once", async (scene) => {
  const flaky = { ...scene.faultServer("flaky", "--down-while", scene.root), required: false };
  scene.configure({ mcpServers: { s: scene.faultServer("s"), flaky } });
  const call = scene.start("call", "s__hold");
  await scene.seen("s", "tools/call");
  await scene.seen("flaky", "start", 4);

  call.child.kill("SIGTERM");
  assert.equal((await call.ended()).stderr.match(/warning: .*flaky.*status 3/g).length, 1);
});

scenario("[L9] tools says that it has not waited for a slow optional server", async (scene) => {
  const slow = { ...scene.faultServer("slow", "--gate", scene.path("never")), required: false };
  scene.configure({ mcpServers: { slow } });
  const listing = await scene.run("tools", "--json");
  assertExit(listing, 0, /^roomhost: warning: server "slow" is not ready yet.*\n$/);
  assert.equal(listing.stdout, "[]\n");
});

scenario("call prints its answer before its server has closed", async (scene) => {
  const s = scene.faultServer("s", "--stubborn");
  scene.configure({ mcpServers: { s }, limits: { closeTimeoutMs: 3_600_000 } });
  const call = scene.start("call", "s__say", '{"text":"early"}');
  await call.printed(/early\n/);
  await scene.seen("s", "eof");

  process.kill(Number(scene.saw("s", "start")[0]), "SIGKILL");
  assert.equal((await call.ended()).status, 0);
});

scenario("several calls share a folder, and a signal cancels and cleans up", async (scene) => {
  withServer(scene);
  const calls = { SIGINT: scene.start("call", "s__hold"), SIGTERM: scene.start("call", "s__hold") };
  await scene.seen("s", "tools/call", 2);
  assert(!scene.claimed());

  for (const [signal, call] of Object.entries(calls)) {
    call.child.kill(signal);
    assertExit(await call.ended(), 1, new RegExp(`^roomhost: cancelled: .*${signal}\n$`));
  }
  assert.equal(scene.saw("s", "notifications/cancelled").length, 2);
});

scenario("[fault1][P2] the servers die when roomhost is killed", async (scene) => {
  const { args } = scene.faultServer("s", "--stubborn");
  const s = { command: "sh", args: ["-c", 'setsid --wait node "$@"; exit', "sh", ...args] };
  scene.configure({ mcpServers: { s } });
  const call = scene.start("call", "s__hold");
  await scene.seen("s", "tools/call");
  assert(scene.processes().length >= 3);

  call.child.kill("SIGKILL");
  await until(
    () => `the end of ${scene.processes()}`,
    () => scene.processes().length === 0,
  );
});

scenario("output that cannot be written fails the command", async (scene) => {
  withServer(scene);
  const call = `"$ROOMHOST" call s__sized '{"bytes":2000000}'`;
  const cut = await scene.shell(`set -o pipefail; ${call} | head -c 1`);
  assertExit(cut, 1, /cancelled: stdout was closed/);
  assertExit(await scene.shell(`${call} >/dev/full`), 1, /No space left/);
  assert.equal((await scene.shell(`${call} <&- 2>&- | wc -c`)).stdout, "2000001\n");
});

scenario("a signal ends a command whose stdout nobody reads", async (scene) => {
  withServer(scene);
  const call = scene.start("call", "s__sized", '{"bytes":8000000}');
  call.child.stdout.pause();
  await scene.seen("s", "eof");

  call.child.kill("SIGTERM");
  call.child.on("exit", () => call.child.stdout.resume());
  assertExit(await call.ended(), 1, /cancelled: .*SIGTERM/);
});

scenario("a server does not inherit the SIGPIPE that roomhost ignores", async (scene) => {
  const s = { command: "sh", args: ["-c", "grep SigIgn /proc/self/status >&2"] };
  scene.configure({ mcpServers: { s } });
  assertExit(await scene.run("tools"), 1, /SigIgn:\s+0{16}/);
});

scenario("a terminal sees each server connect and cannot be driven by one", async (scene) => {
  withServer(scene, "--gate", scene.path("gate"));
  const text = "a\u001b]0;title\u0007b\u009b2Jc\rd\ne";
  scene.write("arguments.json", JSON.stringify({ text }));
  const terminal = scene.onTerminal('"$ROOMHOST" call s__say - <arguments.json');
  await terminal.printed(/connecting to s\.\.\./);
  await scene.shell("touch ../gate");

  const { status, stdout } = await terminal.ended();
  assert.equal(status, 0);
  assert.match(stdout, /s is ready/);
  assert(stdout.includes("a ]0;title b 2Jc d\r\ne\r\n"), JSON.stringify(stdout));
  assert.equal((await scene.run("call", "s__say", JSON.stringify({ text }))).stdout, `${text}\n`);
});
