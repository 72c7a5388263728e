// `roomhost stdio`, line by line.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { test } from "node:test";
import { Scene, jsonLines } from "./scene.mjs";

const scenario = (name, body) =>
  test(
    name,
    Scene.play((scene) => {
      scene.configure({ mcpServers: { s: scene.faultServer("s") } });
      return body(scene);
    }),
  );

const request = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });
const hello = (protocolVersion) => request(0, "initialize", { protocolVersion });
const call = (id, tool, args, _meta) =>
  request(id, "tools/call", { name: `s__${tool}`, arguments: args, _meta });
const cancel = (requestId) => request(undefined, "notifications/cancelled", { requestId });
const lines = (...messages) =>
  messages.map((each) => `${typeof each === "string" ? each : JSON.stringify(each)}\n`).join("");

/** Sends the messages, ends the input, and gives all that came back. */
async function converse(scene, ...messages) {
  const server = scene.start("stdio");
  server.child.stdin.end(lines(...messages));
  const { status, stdout, stderr } = await server.ended();
  assert.equal(status, 0, stderr);
  const answers = jsonLines(stdout);
  return { stdout, stderr, answers, to: (id) => answers.find((answer) => answer.id === id) };
}

scenario("initialize negotiates a revision and starts nothing", async (scene) => {
  const asked = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2099-01-01"];
  const { answers } = await converse(scene, ...asked.map(hello), request("p", "ping"));

  assert.deepEqual(answers.pop(), { jsonrpc: "2.0", id: "p", result: {} });
  const agreed = answers.map((answer) => answer.result.protocolVersion);
  assert.deepEqual(agreed, [...asked.slice(0, 4), "2025-11-25"]);
  assert.deepEqual(scene.saw("s", "start"), []);
});

scenario("a listed tool is its server's own but for its name and execution", async (scene) => {
  const { stdout, answers } = await converse(scene, hello("2025-11-25"), request(1, "tools/list"));
  assert.equal(answers.length, 2);
  const definition =
    '{"name":"s__echo","description":"The tool echo","inputSchema":{"type":"object","properties":' +
    '{"n":{"maximum":9007199254740993,"minimum":1.10}}},"annotations":{"readOnlyHint":true}}';
  assert(stdout.includes(definition), stdout);
});

scenario("[fault13][T10] ids, tokens and payloads keep their spelling", async (scene) => {
  const payload = '{"b":123456789012345678901234567890,"a":1.10,"h":"\\ud83d"}';
  const ids = ["9007199254740993", "123456789012345678901234567890", "1.10", '"\\ud83d"', "0"];
  const raw = (id, params) =>
    `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":${params}}`;
  const { stdout } = await converse(
    scene,
    ...ids.map((id) => raw(id, `{"name":"s__echo","arguments":${payload}}`)),
    raw(7, '{"name":"s__progress","arguments":{"steps":1},"_meta":{"progressToken":1.50}}'),
  );

  const echoed = `{"content":[],"structuredContent":${payload}}`;
  for (const id of ids) assert(stdout.includes(`"id":${id},"result":${echoed}`), id);
  assert.match(stdout, /"params":\{"progressToken":1\.50,"progress":1,"total":1\}/);
});

scenario("[T2] an id that is pending is refused and the first call goes on", async (scene) => {
  const { answers } = await converse(
    scene,
    call(1, "hold", { text: "first" }),
    call(1, "say", { text: "second" }),
    call("1", "release", {}),
  );
  const [refusal, first] = answers.filter((answer) => answer.id === 1);
  assert.equal(refusal.error.code, -32600);
  assert.equal(first.result.content[0].text, "first");
  assert.equal(scene.saw("s", "tools/call").length, 2);
});

scenario("[T3][T5] a cancelled call says nothing to its id's next call", async (scene) => {
  const server = scene.start("stdio");
  server.child.stdin.write(lines(call(1, "hold", { text: "stale" }, { progressToken: "t" })));
  await scene.seen("s", "tools/call");
  server.child.stdin.end(lines(cancel(1), cancel(99), call(1, "release", {})));

  const [answer, ...others] = jsonLines((await server.ended()).stdout);
  assert.equal(answer.result.content[0].text, "released");
  assert.deepEqual(others, []);
  assert.equal(scene.saw("s", "notifications/cancelled").length, 1);
});

scenario("[P6] each kind of failure takes its own form", async (scene) => {
  const error = '{"code":-32001,"message":"Quota","data":{"n":1.10}}';
  const { stdout, stderr, to } = await converse(
    scene,
    call(1, "absent", {}),
    call(2, "reject", { error }),
    call(3, "drop", { stderr: "out of cheese" }),
    call(4, "echo", [1]),
    request(5, "tasks/list"),
    request(6, "server/discover"),
  );

  const codes = [1, 4, 5, 6].map((id) => to(id).error.code);
  assert.deepEqual(codes, [-32602, -32602, -32601, -32602]);
  assert(stdout.includes(`"id":2,"error":${error}}`));
  assert.equal(to(3).result.isError, true);
  assert.match(to(3).result.content[0].text, /^server_failed: .*may have run/);
  assert.doesNotMatch(stdout, /cheese/);
  assert.match(stderr, /out of cheese/);
});

scenario("a room that cannot start says why and keeps serving", async (scene) => {
  scene.configure({ mcpServers: { s: { command: "no-such-program" } } });
  const { stderr, to } = await converse(scene, request(1, "tools/list"), call(2, "say", {}));

  assert.equal(to(1).error.data.code, "server_failed");
  assert.equal(to(2).result.isError, true);
  assert.doesNotMatch(to(2).result.content[0].text, /no-such-program/);
  assert.match(stderr, /no-such-program/);
});

scenario("a bad line gets an error and the next one is served", async (scene) => {
  scene.configure({ mcpServers: {}, limits: { pendingBytes: 1000, jsonDepth: 8 } });
  const { id, ...large } = call(randomUUID(), "say", { text: "x".repeat(3_000_000) });
  const { answers } = await converse(
    scene,
    "not json",
    "\r",
    "42",
    request(null, "ping"),
    { jsonrpc: "2.0", id: 1, result: {} },
    { ...large, id },
    request(2, "ping", [[[[[[[[[]]]]]]]]]),
    request(3, "ping"),
  );

  assert.deepEqual(
    answers.map((answer) => [answer.id, answer.error?.code]),
    [[null, -32700], [null, -32600], [null, -32600], [id, -32600], [2, -32600], [3, undefined]],
  );
  assert.match(answers[3].error.message, /pendingBytes/);
  assert.match(answers[4].error.message, /jsonDepth/);
});

scenario("a batch gets one answer in the revision that has batches", async (scene) => {
  const batch = [call(1, "echo", {}), call(2, "hold", {}), cancel(2), request(3, "ping"), 4];
  const { answers } = await converse(scene, hello("2025-03-26"), [cancel(9)], [], batch);

  assert.equal(answers.length, 3);
  assert.equal(answers[1].error.code, -32600);
  assert.deepEqual(new Set(answers[2].map((answer) => answer.id)), new Set([1, 3, null]));
  assert.equal((await converse(scene, hello("2025-06-18"), batch)).to(null).error.code, -32600);
});

scenario("a batch's large results neither stall it nor pass its limit", async (scene) => {
  const batch = [1, 2, 3, 4].map((id) => call(id, "sized", { bytes: 11 << 20 }));
  const { answers } = await converse(scene, hello("2025-03-26"), batch);
  const outcomes = answers[1].map((answer) => answer.error?.data.code ?? "whole");
  assert.deepEqual(outcomes, ["whole", "whole", "limit_exceeded", "limit_exceeded"]);
});

scenario("content that a revision lacks becomes text", async (scene) => {
  const link = { type: "resource_link", name: "notes", uri: "note:1" };
  const linking = call(1, "verbatim", { result: JSON.stringify({ content: [link] }) });
  const contentIn = async (revision) =>
    (await converse(scene, hello(revision), linking)).to(1).result.content;

  assert.deepEqual(await contentIn("2025-06-18"), [link]);
  assert.deepEqual(await contentIn("2025-03-26"), [{ type: "text", text: "notes: note:1" }]);
});

scenario("files and a terminal do as well as pipes", async (scene) => {
  const asking = lines(call(1, "say", { text: "heard" }));
  scene.write("requests", asking.trimEnd());
  const files = await scene.shell('"$ROOMHOST" stdio <requests >answers && cat answers');
  assert.equal(JSON.parse(files.stdout).result.content[0].text, "heard");

  const terminal = scene.onTerminal('"$ROOMHOST" stdio');
  terminal.child.stdin.write(`${asking}\u0004`);
  assert.equal((await terminal.ended()).status, 0);
  assert.match(terminal.stdout, /"result":.*heard/);
});

scenario("an answer that is not read holds its call's slot", async (scene) => {
  scene.configure({ mcpServers: { s: scene.faultServer("s") }, limits: { pendingCalls: 2 } });
  const server = scene.start("stdio");
  const { stdin, stdout } = server.child;
  stdin.write(lines(call(0, "hold", {}), call(1, "sized", { bytes: 8 << 20 })));
  await once(stdout, "data");
  stdout.pause();

  // The cancel only shows that the call before it has been dealt with.
  stdin.end(lines(call(2, "say", { text: "too soon" }), cancel(0)));
  await scene.seen("s", "notifications/cancelled");
  stdout.resume();
  const [large, refused] = jsonLines((await server.ended()).stdout);
  assert.equal(large.result.content[0].text.length, 8 << 20);
  assert.match(refused.result.content[0].text, /^at_capacity: /);
});

scenario("a change waits for a client that is behind with its reading", async (scene) => {
  const server = scene.start("stdio");
  const { stdin, stdout } = server.child;
  stdout.pause();
  const large = call(1, "sized", { bytes: 8 << 20 });
  stdin.write(lines(hello("2025-11-25"), large, call(2, "add_tool", { name: "fresh" })));
  await scene.seen("s", "tools/list", 2);
  stdout.resume();
  await server.printed(/list_changed/);
  stdin.end();
  const said = jsonLines((await server.ended()).stdout).map(({ id, method }) => id ?? method);
  assert.deepEqual(said, [0, 1, 2, "notifications/tools/list_changed"]);
});

scenario("[T1][T2] each call of a flood is served or refused, once", async (scene) => {
  const flood = Array.from({ length: 5000 }, (_, id) => call(id, "say", { text: "served" }));
  const { answers } = await converse(scene, ...flood);

  assert.equal(answers.length, flood.length);
  assert.equal(new Set(answers.map((answer) => answer.id)).size, flood.length);
  const texts = answers.map((answer) => answer.result.content[0].text.split(":")[0]);
  assert.deepEqual(new Set(texts), new Set(["served", "at_capacity"]));
});

scenario("SIGTERM stops the server with a call pending", async (scene) => {
  const server = scene.start("stdio");
  server.child.stdin.write(lines(call(1, "hold", {})));
  await scene.seen("s", "tools/call");

  server.child.kill("SIGTERM");
  assert.equal((await server.ended()).status, 0);
});
