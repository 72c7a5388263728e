// Both eras on the one stream of `roomhost stdio`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixtureServer } from "../../conformance/fixture-room.mjs";
import { Scene, jsonLines, until } from "./scene.mjs";

const key = (name) => `io.modelcontextprotocol/${name}`;
const capabilities = { roots: {} };
const _meta = { [key("protocolVersion")]: "2026-07-28", [key("clientCapabilities")]: capabilities };
const askingForRoots = { name: "ask_for", arguments: { where: { method: "roots/list" } } };

const scenario = (name, body) =>
  test(
    name,
    Scene.play(async (scene) => {
      scene.configure({ mcpServers: { f: fixtureServer("legacy") } });
      const server = scene.start("stdio");
      const all = () => jsonLines(server.stdout);
      const send = (id, method, params) =>
        server.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
      async function next(fits) {
        await until(
          () => `${fits} in ${server.stdout}${server.stderr}`,
          () => all().some(fits),
        );
        return all().find(fits);
      }
      const ask = (id, ...request) => (send(id, ...request), next((message) => message.id === id));
      async function end() {
        server.child.stdin.end();
        assert.equal((await server.ended()).status, 0, server.stderr);
        return all();
      }
      await body({ send, next, ask, end });
    }),
  );

scenario("each request is served in its own era", async ({ ask, end }) => {
  const found = await ask(1, "server/discover", { _meta });
  const greeted = await ask(2, "initialize", { protocolVersion: "2025-11-25" });
  assert.deepEqual(found.result.capabilities, greeted.result.capabilities);
  assert.deepEqual((await ask(3, "ping")).result, {});
  assert.equal((await ask(4, "ping", { _meta })).error.code, -32601);

  const asked = (await ask(5, "tools/call", { ...askingForRoots, _meta })).result;
  const [input] = Object.keys(asked.inputRequests);
  const retry = { requestState: asked.requestState, inputResponses: { [input]: { roots: [] } } };
  const done = (await ask(6, "tools/call", { ...askingForRoots, ...retry, _meta })).result;
  assert.equal(done.content[0].text, '{"where":{"roots":[]}}');
  await end();
});

scenario("a subscription ends with its cancel, and keeps nothing from ending", async (client) => {
  const notifications = { toolsListChanged: true };
  const listener = (message) => message.params?._meta[key("subscriptionId")];
  for (const id of ["kept", "cancelled"])
    client.send(id, "subscriptions/listen", { notifications, _meta });
  client.send(undefined, "notifications/cancelled", { requestId: "cancelled" });
  await client.ask(1, "tools/call", { name: "test_trigger_tool_change", _meta });

  const isChange = ({ method }) => method === "notifications/tools/list_changed";
  await client.next(isChange);
  assert.deepEqual((await client.end()).filter(isChange).map(listener), ["kept"]);
});

scenario(
  "a server gets an error for what it asked of a client whose input ends",
  async (client) => {
    await client.ask(1, "initialize", { protocolVersion: "2025-11-25", capabilities });
    client.send(2, "tools/call", askingForRoots);
    await client.next(({ method }) => method === "roots/list");
    assert((await client.end()).find(({ id }) => id === 2).error);
  },
);
