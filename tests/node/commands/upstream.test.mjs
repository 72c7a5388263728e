// The program as a client of real servers of both eras.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { StdioClient } from "../../support/stdio-client.mjs";
import { Scene, assertExit, inCheckout, program, until } from "./scene.mjs";

const textOf = (result) => result.content[0].text;

function sdkServer(scene, ...flags) {
  const script = inCheckout("tests/peers/sdk-server.mjs");
  return { command: "bun", args: [script, "--journal", scene.path("s.journal"), ...flags] };
}

/** Runs `body` with the config entry of a server that prints its URL. */
async function served(scene, { command, args }, body) {
  const server = scene.spawn(command, args);
  await server.printed(/\n/);
  await body({ url: server.stdout.trim() });
  server.child.kill("SIGKILL");
  await server.ended();
}

async function asClient(scene, server, body) {
  scene.configure({ mcpServers: { s: { ...server, prefix: false } } });
  const client = new StdioClient(program, ["stdio"], { cwd: scene.workspace, env: scene.env });
  try {
    await client.initialize({ sampling: {}, elicitation: {} });
    await body(client);
  } finally {
    await client.close();
  }
}

async function heard(client, method, times = 1) {
  const all = () => client.heard.filter((each) => each.method === method);
  await until(
    () => method,
    () => all().length >= times,
  );
  return all().map(({ params }) => params);
}

function call(scene, server, tool) {
  scene.configure({ mcpServers: { s: server } });
  return scene.run("call", `s__${tool}`);
}

async function useAllOfModern(scene, client) {
  assert.equal(textOf(await client.call("era")), "modern");
  assert.equal(textOf(await client.call("route", { region: " Zürich\n" })), " Zürich\n");
  const traceparent = `00-${"1".repeat(32)}-${"2".repeat(16)}-01`;
  assert.equal(textOf(await client.call("trace", {}, { _meta: { traceparent } })), traceparent);

  client.answers["elicitation/create"] = () => ({ action: "accept", content: { name: "Ada" } });
  assert.deepEqual(await client.call("greet"), { content: [{ type: "text", text: "Hello, Ada" }] });

  await client.request("logging/setLevel", { level: "warning" });
  await client.call("chatter");
  const logs = await heard(client, "notifications/message");
  assert.deepEqual(logs, [{ level: "error", data: "error" }]);

  const memo = { uri: "memo://one" };
  assert.equal((await client.request("resources/read", memo)).contents[0].text, "first memo");
  assert.equal((await client.request("prompts/get", { name: "hello" })).messages.length, 1);
  await client.request("resources/subscribe", memo);
  await client.call("touch");
  assert.deepEqual(await heard(client, "notifications/resources/updated"), [memo]);

  await client.request("tools/list");
  await client.call("add_tool");
  await heard(client, "notifications/tools/list_changed");
  assert.equal(textOf(await client.call("newcomer")), "new");

  client.call("hold");
  await scene.seen("s", "held");
  client.cancelLast();
  await scene.seen("s", "aborted");
}

test(
  "[era] all of a modern server on stdio works, and is followed again after a restart",
  Scene.play((scene) =>
    asClient(scene, sdkServer(scene, "--modern-only"), async (client) => {
      await useAllOfModern(scene, client);
      process.kill(Number(scene.saw("s", "start")[0]), "SIGKILL");
      await heard(client, "notifications/resources/updated", 2);
      await client.call("touch");
      await heard(client, "notifications/resources/updated", 3);
    }),
  ),
);

test(
  "[era] all of a modern server over HTTP works",
  Scene.play((scene) =>
    served(scene, sdkServer(scene, "--http", "--modern-only"), (server) =>
      asClient(scene, server, (client) => useAllOfModern(scene, client)),
    ),
  ),
);

test(
  "[era] a pin chooses the era, and one that the server lacks fails",
  Scene.play(async (scene) => {
    for (const era of ["legacy", "modern"])
      assert.equal((await call(scene, { ...sdkServer(scene), era }, "era")).stdout, `${era}\n`);
    const modern = { ...sdkServer(scene, "--modern-only"), era: "legacy" };
    assertExit(await call(scene, modern, "era"), 1, /answered initialize with error -32022/);
    const legacy = { ...scene.faultServer("s"), era: "modern" };
    assertExit(await call(scene, legacy, "echo"), 1, /answered server\/discover with error/);
  }),
);

test(
  "[era] a server that is slow to start is not started twice",
  Scene.play(async (scene) => {
    const modern = sdkServer(scene, "--late", "--modern-only");
    assert.equal((await call(scene, modern, "era")).stdout, "modern\n");
    // This one has both eras, and keeps to the session once it has seen `initialize`.
    assert.equal((await call(scene, sdkServer(scene, "--late"), "era")).stdout, "legacy\n");
    assert.equal(scene.saw("s", "start").length, 2);
  }),
);

for (const [probe, starts] of [
  ["kills", 2],
  ["ignored", 1],
])
  test(
    `[era] a legacy server works when the probe ${probe === "kills" ? "kills it" : "is ignored"}`,
    Scene.play(async (scene) => {
      const server = scene.faultServer("s", "--probe", probe, "--tool", "hi");
      const { stdout, stderr } = await call(scene, server, "hi");
      assert.deepEqual([stdout, stderr], ["s/hi\n", ""]);
      assert.equal(scene.saw("s", "server/discover").length, 1);
      assert.equal(scene.saw("s", "start").length, starts);
    }),
  );

test(
  "[era] the error for a server that the probe deafens names the pin, which helps",
  Scene.play(async (scene) => {
    const server = scene.faultServer("s", "--probe", "deafens", "--tool", "hi");
    const hasty = { ...server, startTimeoutMs: 300 };
    assertExit(await call(scene, hasty, "hi"), 1, /set its "era" to "legacy"/);
    assert.equal((await call(scene, { ...server, era: "legacy" }, "hi")).stdout, "s/hi\n");
  }),
);

/** An HTTP server that can be deployed anew, in another era or with another header, as it runs. */
async function redeployed(body) {
  const state = { era: "modern", header: "Zone", runs: 0, refusal: undefined };
  const answerTo = ({ method }, headers) => {
    const modern = headers["mcp-protocol-version"] === "2026-07-28";
    if (state.era === "legacy" && method !== "initialize" && headers["mcp-session-id"] !== "s")
      return { error: { code: -32000, message: "Bad Request: No valid session ID provided" } };
    if (state.era === "modern" && !modern)
      return { error: { code: -32022, message: "No", data: { supported: ["2026-07-28"] } } };
    const capabilities = { tools: {} };
    if (method === "initialize") return { result: { protocolVersion: "2025-11-25", capabilities } };
    if (method === "server/discover")
      return { result: { supportedVersions: ["2026-07-28"], capabilities } };
    const properties = { zone: { type: "string", "x-mcp-header": state.header } };
    if (method !== "tools/call")
      return { result: { tools: [{ name: "run", inputSchema: { type: "object", properties } }] } };
    if (modern && !headers[`mcp-param-${state.header.toLowerCase()}`])
      return { error: { code: -32020, message: "Header mismatch" } };
    state.runs += 1;
    if (state.refusal) return { error: state.refusal };
    return { result: { content: [{ type: "text", text: state.era }] } };
  };
  const server = createServer(async (request, response) => {
    let text = "";
    for await (const piece of request) text += piece;
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = JSON.parse(text);
    if (message.id === undefined) return response.writeHead(202).end();
    const answer = answerTo(message, request.headers);
    const headers = { "content-type": "application/json", "mcp-session-id": "s" };
    response.writeHead(answer.error ? 400 : 200, headers);
    response.end(JSON.stringify({ jsonrpc: "2.0", id: message.id, ...answer }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    await body({ url: `http://127.0.0.1:${server.address().port}/mcp` }, state);
  } finally {
    server.close().closeAllConnections();
  }
}

test(
  "[era][L11] each call runs once while its server changes its headers and its era",
  Scene.play((scene) =>
    redeployed((server, state) =>
      asClient(scene, server, async (client) => {
        const run = async () => textOf(await client.call("run", { zone: "north" }));
        assert.equal(await run(), "modern");
        state.header = "Area";
        assert.equal(await run(), "modern");
        for (state.era of ["legacy", "modern"]) assert.equal(await run(), state.era);
        state.refusal = { code: -32602, message: "The cart's session id is unknown" };
        await assert.rejects(run(), state.refusal);
        assert.equal(state.runs, 5);
      }),
    ),
  ),
);

async function useAllOfLegacy(client) {
  client.answers["sampling/createMessage"] = () => ({
    role: "assistant",
    model: "scripted",
    content: { type: "text", text: "a fine idea" },
  });
  const sampled = await client.call("trigger-sampling-request", { prompt: "Think" });
  assert.match(textOf(sampled), /a fine idea/);

  const { uri } = (await client.request("resources/list")).resources[0];
  await client.request("resources/subscribe", { uri });
  await client.call("toggle-subscriber-updates");
  assert.equal((await heard(client, "notifications/resources/updated"))[0].uri, uri);
}

test(
  "[relay] server-everything samples and tells of updates on stdio",
  Scene.play((scene) => asClient(scene, { command: "mcp-server-everything" }, useAllOfLegacy)),
);

test(
  "[relay] server-everything samples and tells of updates over HTTP",
  Scene.play((scene) => {
    const args = [inCheckout("tests/peers/everything.mjs"), "streamableHttp"];
    return served(scene, { command: "node", args }, ({ url }) =>
      asClient(scene, { url: `${url}/mcp` }, useAllOfLegacy),
    );
  }),
);

test(
  "[relay] server-filesystem keeps its own folders unless roots are on",
  Scene.play(async (scene) => {
    const files = { command: "mcp-server-filesystem", args: [scene.root] };
    const folder = async (client) =>
      textOf(await client.call("list_allowed_directories")).split("\n")[1];
    await asClient(scene, files, async (client) => assert.equal(await folder(client), scene.root));
    // It asks for its roots in the background, and says nothing when it has taken them.
    await asClient(scene, { ...files, roots: true }, async (client) => {
      for (let tries = 0; (await folder(client)) !== scene.workspace; tries += 1)
        assert(tries < 10_000, "its folder never became the workspace");
    });
  }),
);
