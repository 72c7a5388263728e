// Every route, with real OMP, held against the OpenAPI document.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { Provider, consent } from "../oauth/provider.mjs";
import { description, exercised, operations } from "./description.mjs";
import { rawClient } from "./mcp.mjs";
import {
  asStream,
  assertRefused,
  atOnce,
  eventually,
  textOf,
  withAgent,
  withNode,
} from "./node.mjs";

async function roomsComeAndGo(node, scene) {
  const workspace = scene.path("workspaces/new");
  const mcpServers = { s: { command: "x", env: { KEY: "literal-secret" } } };
  const made = await node.ask("PUT", "/v1/rooms/new", { body: { workspace, mcpServers } });
  assert.deepEqual([made.status, made.body.state, made.body.generation], [201, "idle", 0]);
  assert.equal((await node.get("/v1/rooms/new/spec")).mcpServers.s.env.KEY, "***");
  const replaced = await node.ask("PUT", "/v1/rooms/new", { body: { workspace, agent: null } });
  assert.deepEqual([replaced.status, replaced.body.token], [200, undefined]);

  assert.equal((await node.post("/v1/rooms/new/start")).state, "live");
  assertRefused(
    await node.ask("POST", "/v1/rooms/new/turns", { body: { prompt: "hi" }, ...atOnce }),
    400,
    "invalid_request",
    /agent/,
  );
  assert.deepEqual(await node.get("/v1/rooms/new/turns"), { turns: [], next: null });
  assert.equal((await node.post("/v1/rooms/new/retire", { drain: true })).state, "idle");
  await node.post("/v1/rooms/new/tokens", { scopes: ["read"] });
  assert.notEqual((await node.post("/v1/rooms/new/token")).token, made.body.token);

  fs.writeFileSync(`${workspace}/kept`, "");
  await node.ok("DELETE", "/v1/rooms/new");
  assert(fs.existsSync(`${workspace}/kept`));
  assertRefused(await node.ask("GET", "/v1/rooms/new"), 404, "not_found");
  assertRefused(await node.ask("DELETE", "/v1/rooms/new"), 404, "not_found");
}

async function roomsAreListedInPages(node) {
  for (const id of ["p3", "p1", "p2"]) await node.room(id);
  const first = await node.get("/v1/rooms?limit=2&cursor=p");
  const second = await node.get(`/v1/rooms?limit=1&cursor=${first.next}`);
  const ids = [...first.rooms, ...second.rooms].map((room) => room.id);
  assert.deepEqual([ids, second.next], [["p1", "p2", "p3"], null]);
}

async function toolsAreCalled(node, scene) {
  const server = scene.faultServer("b", "--tool", "open_page");
  const platform = { name: "desk", server, browserTool: "open_page" };
  const room = await node.room("desk", { agent: null, platform });
  const { path } = room;
  const url = { url: "https://sign-in.example/" };
  const early = await node.ask("POST", `${path}/authorization-url`, { body: url });
  assertRefused(early, 409, "not_live");
  assert((await node.get(`${path}/tools`)).tools.some((tool) => tool.name === "f__say"));
  await node.post(`${path}/authorization-url`, url);
  assert.match(scene.saw("b", "tools/call")[0], /sign-in\.example/);

  const body = '{"n":9007199254740993,"d":1.10,"s":"\\ud83d"}';
  assert((await node.ask("POST", `${path}/tools/f__echo`, { body })).text.includes(body));
  assert.equal(textOf(await node.post(`${path}/tools/f%5F_say`, { text: "é" })), "é");
  assertRefused(await node.ask("POST", `${path}/tools/nothing`), 404, "unknown_tool");
  const error = { code: -32000, message: "no" };
  const rejected = await node.ask("POST", `${path}/tools/f__reject`, {
    body: { error: JSON.stringify(error) },
  });
  assert.deepEqual([rejected.status, rejected.body.upstream], [502, error]);

  const client = await rawClient(node, room);
  const { stream } = await client.ask("GET");
  await client.ask("DELETE");
  await stream.ended();
}

async function turnsRun(node, scene) {
  const { path } = await node.room("chat");
  const turns = `${path}/turns`;
  const events = await node.get(`${path}/events`);
  const first = await node.post(turns, { prompt: "one" });
  assert.deepEqual([first.turn, first.status, first.text], [1, "completed", "ECHO: one"]);

  const streamed = await (await node.post(turns, { prompt: "two" }, asStream)).ended();
  assert.equal(streamed.map((event) => event.delta ?? "").join(""), "ECHO: two");
  assert.deepEqual([streamed.at(-1).type, streamed.at(-1).turn], ["turn.ended", 2]);

  // Turn 3 waits in a tool, and so 4 waits in the queue.
  const slow = { prompt: "CALL hold" };
  const key = { "idempotency-key": "k" };
  const dropped = await node.post(turns, slow, { headers: { ...key, ...asStream.headers } });
  await scene.seen("f", "tools/call", 4);
  dropped.response.destroy();
  const joined = node.post(turns, slow, { headers: key });
  assert.deepEqual(await node.post(turns, { prompt: "never" }, atOnce), { turn: 4 });
  const states = (await node.get(`${turns}?limit=2`)).turns.map((turn) => turn.status);
  assert.deepEqual(states, ["queued", "running"]);
  assert.deepEqual(await node.post(`${turns}/4/cancel`), { cancelled: true });
  await node.post(`${path}/tools/f__release`);
  assert.deepEqual([(await joined).turn, (await joined).text], [3, "RESULT: held"]);
  assert.equal((await node.get(`${turns}/4`)).status, "cancelled");
  assert.deepEqual(await node.post(turns, slow, { headers: key }), await joined);
  const different = await node.ask("POST", turns, { body: { prompt: "else" }, headers: key });
  assertRefused(different, 400, "invalid_request", /Idempotency-Key/);

  await node.post(turns, { prompt: "SLEEP 100000" }, atOnce);
  await events.find({ type: "turn.started", turn: 5 });
  assert.deepEqual(await node.post(`${path}/cancel`), { cancelled: true });
  await eventually("the end", async () => (await node.get(`${turns}/5`)).status === "cancelled");
  assert.deepEqual(await node.post(`${turns}/5/cancel`), { cancelled: false });
  assertRefused(await node.ask("POST", `${turns}/6/cancel`), 404, "not_found");
  assert.equal((await node.get(`${turns}?limit=2&cursor=3`)).next, "1");

  assert.match(JSON.stringify((await node.get(`${path}/messages`)).messages), /ECHO: one/);
  await node.post(`${path}/reset`);
  assert(!fs.existsSync(scene.path("state/rooms/chat")));
}

async function questionsAreAnswered(node) {
  const { path, workspace } = await node.room("asks", {
    agent: { builtinTools: ["bash"], approval: "always" },
  });
  const prompt = 'CALL bash {"command":"touch approved"}';
  const stream = await node.post(`${path}/turns`, { prompt }, asStream);
  const { id, options } = await stream.find({ type: "question" });
  const wrong = await node.ask("POST", `${path}/answers/${id}`, { body: { value: "no" } });
  assertRefused(wrong, 400, "invalid_request");
  await node.post(`${path}/answers/${id}`, { value: options[0] });
  await stream.ended();
  assert(fs.existsSync(`${workspace}/approved`));
  const late = await node.ask("POST", `${path}/answers/${id}`, { body: { cancelled: true } });
  assertRefused(late, 404, "not_found");
}

async function badInputIsNamed(node, scene) {
  const { path } = await node.room("bad");
  for (const [method, target, body, code, detail] of [
    ["PUT", "/v1/rooms/.hidden", { workspace: "w" }, "invalid_request", /id must match/],
    ["PUT", "/v1/rooms/a%2Fb", { workspace: "w" }, "invalid_request", /id must match/],
    ["PUT", path, "{", "invalid_config", /./],
    ["PUT", path, {}, "invalid_config", /workspace/],
    ["PUT", path, { workspace: "w", limits: { tolls: 1 } }, "invalid_config", /tolls/],
    ["GET", "/v1/rooms?limit=0", undefined, "invalid_request", /limit/],
    ["GET", "/v1/rooms/%zz", undefined, "invalid_request", /target/],
    ["POST", `${path}/turns`, { promt: "x" }, "invalid_request", /promt/],
    ["POST", `${path}/turns`, { prompt: " " }, "invalid_request", /prompt/],
    ["POST", `${path}/turns`, { prompt: "x", images: [{}] }, "invalid_request", /images\[0\]/],
    ["POST", `${path}/retire`, { drain: "yes" }, "invalid_request", /drain/],
    ["POST", `${path}/tools/f__say`, "[]", "invalid_request", /object/],
    ["POST", `${path}/answers/1`, {}, "invalid_request", /value/],
  ])
    assertRefused(await node.ask(method, target, { body }), 400, code, detail);
  const deep = await node.ask("POST", `${path}/tools/f__say`, { body: "[".repeat(100_000) });
  assertRefused(deep, 413, "limit_exceeded", /limits\.jsonDepth/);
  assertRefused(await node.ask("GET", "/v2"), 404, "not_found");
  const patched = await node.ask("PATCH", path);
  assert.deepEqual([patched.status, patched.headers.allow], [405, "GET, PUT, DELETE"]);
  const { generation, workspace } = await node.get(path);
  assert.deepEqual([generation, workspace], [0, scene.path("workspaces/bad")]);
}

async function aSignInIsFinished(node) {
  const { url } = await Provider.start();
  const { path } = await node.room("guest", { mcpServers: { crm: { url } }, agent: null });
  const events = await node.get(`${path}/events`);
  assertRefused(await node.ask("POST", `${path}/start`), 409, "sign_in_required");
  const back = await consent((await events.find({ type: "sign_in" })).url);
  await node.get(back.pathname + back.search, { token: null });
  await events.find({ type: "room.state", state: "live" });
}

async function aJournalIsRead(node, scene) {
  const { path } = await node.room("journal");
  const { turn } = await node.post(`${path}/turns`, { prompt: `SAY a\nWAIT ${scene.path("on")}` }, atOnce);
  const stream = await node.get(`${path}/journal`, asStream);
  await stream.find({ type: "delta" });
  await node.post(`${path}/turns/${turn}/steer`, { prompt: "more" });
  assert.deepEqual(await node.get(`${path}/questions`), { questions: [] });
  await node.ok("DELETE", path);
  await stream.ended();
}

async function filesGoInAndBack(node, scene) {
  const { path } = await node.room("files", { checkpoints: true });
  await node.post(`${path}/turns`, { prompt: "one" });
  await node.ok("PUT", `${path}/files/a/b`, "text");
  const tar = { accept: "application/x-tar", "content-type": "application/x-tar" };
  await node.ok("PUT", `${path}/files`, await node.get(`${path}/files/a`, { headers: tar }), { headers: tar });
  await node.ok("DELETE", `${path}/files/a?recursive=true`);
  assert.equal((await node.get(`${path}/files`)).entries[0].name, "b");
  assert.deepEqual([(await node.get(`${path}/turns/1/diff`)).files, (await node.get(`${path}/diff`)).files.length], [[], 1]);
  await node.post(`${path}/fork`, { id: "forked", workspace: scene.path("forked") });
  await node.post(`${path}/rewind`, { turn: 1 });
}

async function theDocumentIsComplete(node) {
  for (const probe of ["/healthz", "/readyz"]) await node.get(probe, { token: null });
  for (const page of ["/", "/console/main.js"]) await node.get(page, { token: null });
  const served = await node.get("/openapi.json", { token: null });
  assert.deepEqual(Object.keys(served.paths), Object.keys(description.paths));
  assert.match(served.info.version, /^\d+\.\d+\.\d+$/);
  assert.equal((await node.get("/v1/node")).version, served.info.version);
  for (const usage of ["/v1/usage", "/v1/rooms/p1/usage"]) await node.get(usage);
  (await node.get("/v1/events")).response.destroy();

  // The metrics have a series for each row of the table that requests are dispatched by.
  const series = /^roomhost_http_request_duration_seconds_count{method="(\w+)",route="(\/.*)"}/gm;
  const real = [...(await node.get("/metrics")).matchAll(series)].map((m) => `${m[1]} ${m[2]}`);
  assert.deepEqual(real.sort(), operations.map(({ method, path }) => `${method} ${path}`).sort());
  assert.deepEqual([...exercised].sort(), operations.map((each) => each.operationId).sort());
}

test("every route answers as the OpenAPI document says", (t) =>
  withNode(withAgent(), async (node, scene) => {
    for (const step of [
      roomsComeAndGo,
      roomsAreListedInPages,
      toolsAreCalled,
      turnsRun,
      questionsAreAnswered,
      aJournalIsRead,
      filesGoInAndBack,
      badInputIsNamed,
      aSignInIsFinished,
      theDocumentIsComplete,
    ])
      await t.test(step.name, () => step(node, scene));
  })());
