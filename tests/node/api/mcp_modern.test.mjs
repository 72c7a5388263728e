// What a room's endpoint does for clients of revision 2026-07-28, beyond the conformance suite.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixtureServer } from "../../conformance/fixture-room.mjs";
import { metaKey, modernClient, rawClient } from "./mcp.mjs";
import { assertRefused, eventually, textOf, withNode } from "./node.mjs";

const form = {
  method: "elicitation/create",
  params: { message: "Sure?", requestedSchema: { type: "object", properties: {} } },
};
const accept = { action: "accept", content: {} };
const errorOf = ({ status, body }) => [status, body.error?.code];
const shown = ({ body }) => JSON.parse(textOf(body.result));
const beforeLegacy = (more) => ({ mcpServers: { f: fixtureServer("legacy") }, ...more });

/** What a retry adds to its request. */
const accepting = ({ requestState, inputRequests }) => ({
  requestState,
  inputResponses: Object.fromEntries(Object.keys(inputRequests).map((key) => [key, accept])),
});

const pendingCalls = (node, room, count) =>
  eventually(`${count} calls`, async () => (await node.get(room.path)).pendingCalls === count);

test(
  "a request is checked in order: its _meta, its headers, its revision, its method",
  withNode(beforeLegacy(), async (node) => {
    const room = await node.room("a");
    const { ask } = modernClient(node, room);
    const later = { [metaKey("protocolVersion")]: "2099-01-01" };
    const headers = { "mcp-protocol-version": "2099-01-01" };
    const incomplete = { ...later, [metaKey("clientCapabilities")]: undefined };
    assert.deepEqual(errorOf(await ask("ping", { _meta: incomplete })), [400, -32602]);
    assert.deepEqual(errorOf(await ask("ping", { _meta: later })), [400, -32020]);
    assert.deepEqual(errorOf(await ask("ping", { _meta: later }, { headers })), [400, -32022]);
    assert.deepEqual(errorOf(await ask("ping")), [404, -32601]);
    const loud = { _meta: { [metaKey("logLevel")]: "loud" } };
    assert.deepEqual(errorOf(await ask("tools/list", loud)), [400, -32602]);
    assertRefused(await node.ask("GET", `${room.path}/mcp`, { headers }), 405, "invalid_request");

    const found = await ask("server/discover", {}, { headers: { "mcp-session-id": "stale" } });
    assert.deepEqual(found.body.result.supportedVersions, ["2026-07-28"]);
    assert.equal(found.headers["mcp-session-id"], undefined);
    assert.equal((await node.get(room.path)).generation, 0, "none of this starts the room");
  }),
);

test(
  "a marked argument must be repeated in its header, or the server sees nothing",
  withNode(beforeLegacy(), async (node) => {
    const client = modernClient(node, await node.room("a"));
    const statusOf = async (args, headers) =>
      (await client.call("test_header_argument", args, {}, { headers })).status;
    const wrapped = "=?base64?WsO8cmljaA==?=";
    assert.equal(await statusOf({ region: "north" }, {}), 400);
    assert.equal(await statusOf({ region: "north" }, { "mcp-param-region": "North" }), 400);
    assert.equal(await statusOf({}, { "mcp-param-region": "north" }), 400);
    assert.equal(await statusOf({ shard: 7 }, { "mcp-param-shard": "8" }), 400);
    assert.equal(await statusOf({ region: "Zürich" }, { "mcp-param-region": wrapped }), 200);
    assert.equal(await statusOf({ shard: 7, region: null }, { "mcp-param-shard": "7.0" }), 200);
  }),
);

test(
  "[T3][T5] a disconnect cancels its own call, and a cancel by id nobody's",
  withNode(beforeLegacy(), async (node) => {
    const room = await node.room("a");
    const client = modernClient(node, room);
    const aborts = [new AbortController(), new AbortController()];
    const hanging = aborts.map(({ signal }) =>
      assert.rejects(client.call("hang", {}, {}, { signal })),
    );
    const others = async () => shown(await client.call("inspect")).others;
    await eventually("two calls", async () => (await others()) === 2);
    aborts[0].abort();
    await eventually("one call", async () => (await others()) === 1);

    const body = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };
    assert.equal((await client.ask(body.method, {}, { body })).status, 202);
    assert.equal(await others(), 1);
    aborts[1].abort();
    await Promise.all(hanging);
    await pendingCalls(node, room, 0);
  }),
);

test(
  "a parked call is taken up once, by its own room, credential and request",
  withNode(beforeLegacy(), async (node) => {
    const [a, b] = [await node.room("a"), await node.room("b")];
    const client = modernClient(node, a, { elicitation: {} });
    const asked = (await client.call("ask_for", { sure: form })).body.result;
    assert.equal(asked.resultType, "input_required");
    assert.deepEqual(Object.values(asked.inputRequests), [form]);

    const retry = accepting(asked);
    const strangers = [
      modernClient(node, b).call("ask_for", { sure: form }, retry),
      modernClient(node, { ...a, token: node.token }).call("ask_for", { sure: form }, retry),
      client.call("inspect", { sure: form }, retry),
      client.call("ask_for", { other: form }, retry),
    ];
    for (const answer of await Promise.all(strangers)) assert.equal(answer.body.error.code, -32602);

    const unanswered = { requestState: asked.requestState, inputResponses: { other: accept } };
    const again = (await client.call("ask_for", { sure: form }, unanswered)).body.result;
    assert.deepEqual(again.inputRequests, asked.inputRequests);
    assert.equal((await client.call("ask_for", { sure: form }, retry)).body.error.code, -32602);

    const reordered = { sure: { params: form.params, method: form.method } };
    assert.deepEqual(shown(await client.call("ask_for", reordered, accepting(again))), {
      sure: accept,
    });
    assert.equal(shown(await client.call("inspect")).others, 0, "the tool was called once");
  }),
);

test(
  "[T5] a parked call ends with its time, its generation and its token",
  withNode(beforeLegacy(), async (node) => {
    const parkedIn = async (room) => {
      const client = modernClient(node, room, { elicitation: {} });
      const asked = (await client.call("ask_for", { sure: form })).body.result;
      return () => client.call("ask_for", { sure: form }, accepting(asked));
    };
    const hasty = await node.room("hasty", { limits: { questionTimeoutMs: 200 } });
    const late = await parkedIn(hasty);
    await pendingCalls(node, hasty, 0);
    assert.match((await late()).body.error.message, /expired/);

    const room = await node.room("a");
    const fenced = await parkedIn(room);
    await node.post(`${room.path}/retire`);
    assert.match(textOf((await fenced()).body.result), /^generation_retired: /);
    assert.equal((await node.get(room.path)).state, "idle");

    await parkedIn(room);
    await pendingCalls(node, room, 1);
    await node.post(`${room.path}/token`);
    await pendingCalls(node, room, 0);
  }),
);

test(
  "a subscription hears what it asked for, and ends with its client or its room",
  withNode(beforeLegacy(), async (node) => {
    const room = await node.room("a");
    const client = modernClient(node, room);
    const uri = "test://watched-resource";
    const listen = async (notifications, options) =>
      (await client.ask("subscriptions/listen", { notifications }, options)).stream;
    const abort = new AbortController();
    const updates = await listen({ resourceSubscriptions: [uri] }, { signal: abort.signal });
    const changes = await listen({ toolsListChanged: true, promptsListChanged: false });
    const { params } = await updates.find({ method: "notifications/subscriptions/acknowledged" });
    assert.deepEqual(params.notifications, { resourceSubscriptions: [uri] });

    await client.call("touch", { uri });
    const update = await updates.find({ method: "notifications/resources/updated" });
    assert.deepEqual(update.params, { uri, _meta: { [metaKey("subscriptionId")]: 1 } });
    await client.call("test_trigger_prompt_change");
    await client.call("test_trigger_tool_change");
    await changes.find({ method: "notifications/tools/list_changed" });
    assert.equal(updates.events.length, 2);

    abort.abort();
    await eventually(
      "no subscription",
      async () => shown(await client.call("inspect")).watched.length === 0,
    );
    await node.ok("DELETE", room.path);
    const heard = (await changes.ended()).map(({ method, result }) => method ?? result.resultType);
    assert.deepEqual(heard, [
      "notifications/subscriptions/acknowledged",
      "notifications/tools/list_changed",
      "complete",
    ]);
  }),
);

test(
  "a server's errors reach each era in its own terms",
  withNode(beforeLegacy(), async (node) => {
    const room = await node.room("a");
    const modern = modernClient(node, room, { elicitation: { url: {} } });
    const legacy = await rawClient(node, room);

    const read = { jsonrpc: "2.0", id: 1, method: "resources/read" };
    for (const uri of ["test://template/x/data", "other://nothing"]) {
      const older = (await legacy.ask("POST", { ...read, params: { uri } })).body.error;
      const newer = (await modern.ask(read.method, { uri })).body.error;
      assert.deepEqual(
        [older.code, older.data, newer.code, newer.data],
        [-32002, { uri }, -32602, { uri }],
      );
    }

    const lacking = { code: -32021, data: { requiredCapabilities: { sampling: {} } } };
    assert.deepEqual(errorOf(await modern.call("fail_with", lacking)), [400, -32021]);
    assert.match(textOf((await legacy.call(1, "fail_with", lacking)).body.result), /sampling/);
    assert.equal((await modern.call("fail_with", { code: -32020 })).body.result.isError, true);

    const visit = { mode: "url", message: "Sign in", url: "https://example.test/" };
    const refusal = { code: -32042, data: { elicitations: [{ ...visit, elicitationId: "e" }] } };
    assert.deepEqual((await legacy.call(1, "fail_with", refusal)).body.error.data, refusal.data);
    const { inputRequests } = (await modern.call("fail_with", refusal)).body.result;
    assert.deepEqual(Object.values(inputRequests), [{ method: form.method, params: visit }]);
    const unable = await modernClient(node, room).call("fail_with", refusal);
    assert.deepEqual(errorOf(unable), [400, -32021]);
  }),
);

test(
  "a room can be another room's server, and its parked calls stay its own",
  withNode(beforeLegacy(), async (node) => {
    const inner = await node.room("inner");
    const headers = { Authorization: `Bearer ${inner.token}` };
    const mcpServers = { inner: { url: `${node.url}${inner.path}/mcp`, headers, prefix: false } };
    const client = modernClient(node, await node.room("outer", { mcpServers }), {
      elicitation: {},
    });

    const asked = (await client.call("ask_for", { sure: form })).body.result;
    const done = await client.call("ask_for", { sure: form }, accepting(asked));
    assert.deepEqual(shown(done), { sure: accept });
  }),
);
