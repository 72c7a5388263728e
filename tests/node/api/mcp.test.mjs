// A room as an MCP server over Streamable HTTP.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { initialize, modernClient, ping, rawClient, sdkClient } from "./mcp.mjs";
import { assertRefused, eventually, textOf, withNode, withServer } from "./node.mjs";

test(
  "the official SDK gets tools and progress and cancellation and list changes",
  withNode(withServer(), async (node, scene) => {
    const room = await node.room("a");
    const [client, other] = [await sdkClient(node, room), await sdkClient(node, room)];
    const call = (name, args, options) =>
      client.callTool({ name: `f__${name}`, arguments: args }, undefined, options);
    assert((await other.listTools()).tools.some((tool) => tool.name === "f__say"));
    assert.equal(textOf(await call("say", { text: "hello" })), "hello");
    assert.equal(scene.saw("f", "start").length, 1, "the clients share one server");
    await assert.rejects(call("nothing"), { code: -32602 });

    const steps = [];
    await call("progress", { steps: 3 }, { onprogress: ({ progress }) => steps.push(progress) });
    assert.equal(steps[0], 1);

    const abort = new AbortController();
    const held = call("hold", {}, { signal: abort.signal });
    await scene.seen("f", "tools/call", 3);
    abort.abort();
    await assert.rejects(held);
    await scene.seen("f", "notifications/cancelled");

    const changed = new Promise((resolve) =>
      other.setNotificationHandler(ToolListChangedNotificationSchema, resolve),
    );
    await call("add_tool", { name: "fresh" });
    await changed;
    assert((await other.listTools()).tools.some((tool) => tool.name === "f__fresh"));

    await node.post(`${room.path}/retire`);
    assert.equal(textOf(await call("say", { text: "again" })), "again");
    assert.equal((await node.get(room.path)).generation, 2, "the session outlives a generation");
    await client.transport.terminateSession();
    assert.equal(await node.metric("roomhost_mcp_sessions"), 1);
    await Promise.all([client.close(), other.close()]);
  }),
);

test(
  "fault 14: every answer reaches the request that asked for it although all use id 1",
  withNode(withServer(), async (node, scene) => {
    const room = await node.room("a");
    const [one, two] = [await rawClient(node, room), await rawClient(node, room)];
    const held = [one, two, one, one].map((each, i) => each.call(1, "f__hold", { text: `${i}` }));
    await scene.seen("f", "tools/call", 4);
    assert.equal(textOf((await two.call(1, "f__release", {})).body.result), "released");
    const answers = await Promise.all(held);
    const said = answers.map(({ body }) => `${body.id}:${textOf(body.result)}`);
    assert.deepEqual(said, ["1:0", "1:1", "1:2", "1:3"]);
  }),
);

test(
  "fault 16: clients that never end their sessions or never read expire and pin no process",
  withNode(
    withServer({ node: { mcpSessionIdleMs: 8000 }, limits: { idleTimeoutMs: 200 } }),
    async (node, scene) => {
      const room = await node.room("a");
      const attentive = await sdkClient(node, room);
      const forgetful = await rawClient(node, room);
      await forgetful.call(1, "f__say", { text: "" });
      const deaf = await rawClient(node, room);
      const socket = (await node.socket()).pause();
      const head = node.head(`GET ${room.path}/mcp`, `Mcp-Session-Id: ${deaf.id}`);
      socket.write(head.replace(node.token, room.token));

      await eventually("idleness", async () => (await node.get(room.path)).state === "idle");
      assert.equal(scene.processes().length, 1, "only the node is left");
      await eventually("expiry", async () => (await node.metric("roomhost_mcp_sessions")) <= 1);
      for (const client of [forgetful, deaf])
        assertRefused(await client.ask("POST", ping), 404, "not_found");
      await socket.resume().shows(/^HTTP\/1.1 200[^]*"ping"[^]*\r\n0\r\n\r\n$/);
      await attentive.ping();
      await attentive.close();
      socket.destroy();
    },
  ),
);

test(
  "a session belongs to its room and its token and bad requests say what is wrong",
  withNode(withServer(), async (node, scene) => {
    const [a, b] = [await node.room("a"), await node.room("b")];
    const client = await rawClient(node, a);
    assertRefused(await client.ask("POST", ping, b), 404, "not_found");
    assertRefused(await client.ask("DELETE", undefined, b), 404, "not_found");
    assertRefused(await client.ask("POST", ping, { token: node.token }), 404, "not_found");
    const without = await node.ask("POST", `${a.path}/mcp`, { body: ping });
    assertRefused(without, 400, "invalid_request", /Mcp-Session-Id/);
    const headers = { "mcp-protocol-version": "1999-01-01" };
    assertRefused(await client.ask("POST", ping, { headers }), 400, "invalid_request", /1999/);
    const garbled = await client.ask("POST", "{");
    assert.deepEqual([garbled.status, garbled.body.error.code], [400, -32700]);
    const notice = { jsonrpc: "2.0", method: "notifications/initialized" };
    assert.equal((await client.ask("POST", notice)).status, 202);
    assert.equal((await node.get(a.path)).generation, 0, "none of this starts the room");

    // A dropped connection is no cancel in this era. T5: a session that ends leaves no call behind.
    const abort = new AbortController();
    const held = client.call(1, "f__hold", {}, { signal: abort.signal });
    await scene.seen("f", "tools/call");
    abort.abort();
    await assert.rejects(held);
    await client.call(2, "f__say", { text: "" });
    assert.equal((await node.get(a.path)).pendingCalls, 1);
    assert.deepEqual(scene.saw("f", "notifications/cancelled"), []);
    await client.ask("DELETE");
    await scene.seen("f", "notifications/cancelled");
  }),
);

test(
  "at the limit of sessions the quietest makes way and a busy one never does",
  withNode(withServer({ node: { mcpSessionsPerRoom: 2 } }), async (node, scene) => {
    const room = await node.room("a");
    const [busy, quiet] = [await rawClient(node, room), await rawClient(node, room)];
    const held = [busy.call(1, "f__hold", {})];
    await scene.seen("f", "tools/call");
    await quiet.ask("POST", ping);
    const third = await rawClient(node, room);
    assertRefused(await quiet.ask("POST", ping), 404, "not_found");
    held.push(third.call(1, "f__hold", {}));
    await scene.seen("f", "tools/call", 2);
    const fourth = await node.ask("POST", `${room.path}/mcp`, { body: initialize });
    assertRefused(fourth, 429, "at_capacity", /node\.mcpSessionsPerRoom is 2/);
    await Promise.all([busy.ask("DELETE"), third.ask("DELETE")]);
    for (const answer of await Promise.all(held)) assertRefused(answer, 404, "not_found");
    await scene.seen("f", "notifications/cancelled", 2);
  }),
);

test(
  "T10: a large result arrives whole in both eras, in a body and in a stream",
  withNode(withServer(), async (node) => {
    const room = await node.room("a");
    const text = 'a "line" of é\n'.repeat(100_000);
    const large = { content: [{ type: "text", text }], structuredContent: { text }, last: 1 };
    const legacy = await rawClient(node, room);
    const args = { result: JSON.stringify(large) };
    assert.deepEqual((await legacy.call(1, "f__verbatim", args)).body.result, large);
    const { result } = (await modernClient(node, room).call("f__verbatim", args)).body;
    assert.deepEqual(result, { ...large, resultType: "complete", _meta: result._meta });

    const client = await sdkClient(node, room);
    let released;
    const release = () => (released ??= legacy.call(2, "f__release", {}));
    const held = { name: "f__hold", arguments: { text, steps: 1 } };
    assert.equal(textOf(await client.callTool(held, undefined, { onprogress: release })), text);
    await released;
    await client.close();
  }),
);
