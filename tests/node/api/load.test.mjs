// Stated limits, slow and broken clients, and resources that run out.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { test } from "node:test";
import { dice } from "../commands/dice.mjs";
import { Scene } from "../commands/scene.mjs";
import { initialize } from "./mcp.mjs";
import { RunningNode, assertRefused, eventually, textOf, withNode, withServer } from "./node.mjs";

async function assertAnswers(node, bytes, pattern) {
  const socket = await node.socket();
  socket.write(bytes);
  await socket.ended();
  assert.match(socket.received, pattern);
}

test(
  "heads and bodies past their limits are refused without being read",
  withNode({ node: { maxHeaderBytes: 1000, maxBodyBytes: 2000 } }, async (node) => {
    const put = (...headers) => node.head("PUT /v1/rooms/a", ...headers);
    await assertAnswers(node, put(`X: ${"x".repeat(1000)}`), /^HTTP\/1.1 431[^]*maxHeaderBytes/);
    const expect = "Expect: 100-continue";
    const large = put("Content-Length: 2001", expect);
    await assertAnswers(node, large, /^HTTP\/1.1 413[^]*maxBodyBytes/);
    const chunks = `3e8\r\n${" ".repeat(1000)}\r\n`.repeat(3);
    await assertAnswers(node, put("Transfer-Encoding: chunked") + chunks, /^HTTP\/1.1 413/);
    const stranger = put("Content-Length: 2000", expect).replace(node.token, "wrong");
    await assertAnswers(node, stranger, /^HTTP\/1.1 401/);

    const trickle = await node.socket();
    trickle.setNoDelay().write(put().slice(0, -2));
    await eventually("a refusal", () => {
      trickle.write("X: 123456789\r\n".repeat(9));
      return trickle.received;
    });
    assert.match(trickle.received, /^HTTP\/1.1 431/);

    const body = '{"workspace":"w"}'.padEnd(2000);
    assert.equal((await node.ask("PUT", "/v1/rooms/a", { body })).status, 201);
    const eager = await node.ask("PUT", "/v1/rooms/a", { body: " ".repeat(4 << 20) });
    assertRefused(eager, 413, "limit_exceeded");
  }),
);

test(
  "a connection is kept alive and pipelined and what is not HTTP closes it",
  withNode({}, async (node) => {
    const socket = await node.socket();
    socket.write(node.head("PUT /v1/rooms/a", "Content-Length: 17", "Expect: 100-continue"));
    await socket.shows(/^HTTP\/1.1 100 Continue\r\n\r\n$/);
    const rest = [node.head("GET /v1/rooms/a"), node.head("HEAD /healthz", "Connection: close")];
    socket.write(`{"workspace":"w"}${rest.join("")}`);
    await socket.ended();
    assert.deepEqual(socket.received.match(/(?<=HTTP\/1.1 )\d+/g), ["100", "201", "200", "200"]);
    assert(socket.received.endsWith("\r\n\r\n"));
    for (const bytes of [
      "\x00\x01 nonsense\r\n\r\n",
      node.head("POST /healthz", "Content-Length: 1", "Transfer-Encoding: chunked"),
      node.head("POST /healthz", "Transfer-Encoding: gzip"),
      node.head("GET /healthz", "Host: localhost"),
    ])
      await assertAnswers(node, bytes, /^HTTP\/1.1 400[^]*invalid_request/);
  }),
);

test(
  "requests that are garbled or cut anywhere leave nothing behind",
  withNode(withServer(), async (node) => {
    const { path } = await node.room("a");
    await node.post(`${path}/start`);
    const post = (target, body) =>
      node.head(`POST ${path}${target}`, `Content-Length: ${body.length}`) + body;
    const requests = [
      post("/tools/f__hold", "{}"),
      post("/tools/f__sized", '{"bytes":300000}') + node.head("GET /v1/rooms?limit=1&cursor=%61"),
      post("/mcp", JSON.stringify(initialize)),
      post("/turns", '{"prompt":"x"}'),
      node.head(`GET ${path}/events`, "Last-Event-ID: 0", "Origin: http://localhost:1"),
      `${node.head(`POST ${path}/cancel`, "Transfer-Encoding: chunked")}2;x=y\r\n{}\r\n0\r\n\r\n`,
    ];
    const below = dice(1);
    for (let round = 0; round < 1500; round++) {
      const bytes = Buffer.from(requests[below(requests.length)]);
      for (let flips = below(3); flips > 0; flips--) bytes[below(bytes.length)] = below(256);
      const socket = await node.socket();
      socket.write(bytes.subarray(0, below(3) === 0 ? below(bytes.length) : undefined));
      if (below(2) === 0) await node.get("/healthz");
      socket[below(2) === 0 ? "end" : "destroy"]();
    }
    await eventually("quiet", async () => (await node.metric("roomhost_http_connections")) === 1);
    await eventually("no call", async () => (await node.get(path)).pendingCalls === 0);
    assert.equal(textOf(await node.post(`${path}/tools/f__say`, { text: "well" })), "well");
  }),
);

test(
  "clients that are slow to send or to read are let go",
  withNode(withServer(), async (node) => {
    const { path } = await node.room("a");
    await node.post(`${path}/start`);
    const config = withServer({ node: { requestTimeoutMs: 1000, idleConnectionMs: 1000 } });
    await node.reload(config(node.scene));
    node.agent.destroy();
    const body = '{"bytes":11000000}';
    const deaf = (await node.socket()).pause();
    deaf.write(node.head(`POST ${path}/tools/f__sized`, `Content-Length: ${body.length}`) + body);
    const late = /^HTTP\/1.1 408[^]*node\.requestTimeoutMs/;
    await Promise.all([
      assertAnswers(node, "", /^$/),
      assertAnswers(node, "GET /healthz HTT", late),
      assertAnswers(node, `${node.head("PUT /v1/rooms/b", "Content-Length: 9")}{`, late),
      assertAnswers(node, node.head("GET /healthz"), /^HTTP\/1.1 200/),
    ]);
    await node.logged(/call.ended/);
    await eventually("a close", async () => (await node.metric("roomhost_http_connections")) === 1);
    await deaf.resume().ended();
    assert(deaf.received.length < 11_000_000);
  }),
);

test(
  "connections and rooms past their limits are refused until one has gone",
  withNode({ node: { maxConnections: 12, maxRooms: 3 } }, async (node) => {
    const sockets = [];
    for (let i = 0; i < 12; i++) sockets.push(await node.socket());
    await assertAnswers(node, "", /^HTTP\/1.1 503[^]*node\.maxConnections is 12/);
    for (const socket of sockets) socket.end();
    await Promise.all(sockets.map((socket) => socket.ended()));

    const put = (id) => node.ask("PUT", `/v1/rooms/${id}`, { body: { workspace: id } });
    const answers = await Promise.all(["a", "b", "c", "d", "e", "f"].map(put));
    const made = answers.filter(({ status }) => status === 201).map(({ body }) => body.id);
    assert.equal(made.length, 3);
    assertRefused(await put("g"), 429, "at_capacity", /node\.maxRooms is 3/);
    assert.equal((await put(made[0])).status, 200);
    await node.ok("DELETE", `/v1/rooms/${made[0]}`);
    assert.equal((await put("g")).status, 201);
  }),
);

test(
  "at the limit of live generations the room that has been quiet longest makes way",
  withNode(withServer({ node: { maxLiveGenerations: 2 } }), async (node, scene) => {
    const [a, b, c] = [await node.room("a"), await node.room("b"), await node.room("c")];
    for (const { path } of [a, b, a, c]) await node.post(`${path}/tools/f__say`, { text: "" });
    const states = (await node.get("/v1/rooms")).rooms.map((room) => room.state);
    assert.deepEqual(states, ["live", "idle", "live"]);
    const held = [a, c].map(({ path }) => node.post(`${path}/tools/f__hold`));
    await scene.seen("f", "tools/call", 6);
    assertRefused(await node.ask("POST", `${b.path}/start`), 429, "at_capacity", /maxLive/);
    for (const { path } of [a, c]) await node.post(`${path}/tools/f__release`);
    await Promise.all(held);
  }),
);

test(
  "running out of descriptors is an error that passes",
  withNode(
    withServer(),
    async (node) => {
      assert.match(fs.readFileSync(`/proc/${node.pid}/limits`, "utf8"), /open files +80 +80/);
      const { path } = await node.room("a");
      const sockets = [];
      for (let i = 0; i < 100; i++) sockets.push(await node.socket());
      await node.logged(/cannot accept connections: Too many open files/);
      const refused = await node.ask("POST", `${path}/start`);
      assert(refused.status >= 500, refused.text);
      assert.match(refused.body.detail, /Too many open files/);
      assert(refused.body.retryable);
      await node.get(path);
      assert.equal(node.running.stderr.split("cannot accept").length, 2);

      sockets.at(-1).write(node.head("GET /healthz"));
      for (const socket of sockets.slice(0, -1)) socket.destroy();
      await sockets.at(-1).shows(/^HTTP\/1.1 200/);
      assert.equal(textOf(await node.post(`${path}/tools/f__say`, { text: "back" })), "back");

      const limits = node.scene.path("limits");
      const script = `cat /proc/self/limits > ${limits}; echo '{"mcpServers":{}}'`;
      const child = await node.room("b", { resolver: { command: ["sh", "-c", script] } });
      await node.post(`${child.path}/start`);
      assert.match(fs.readFileSync(limits, "utf8"), /open files +40 +80/);
    },
    { wrapper: ["prlimit", "--nofile=40:80"] },
  ),
);

test(
  "a full disk refuses changes and loses nothing",
  Scene.play(async (scene) => {
    scene.configure(withServer()(scene));
    scene.env.ROOMHOST_TOKEN = "the-admin-token";
    const state = scene.path("state");
    fs.mkdirSync(state);
    const mount = `mount -t tmpfs -o size=2m,mode=700 tmpfs ${state} && exec "$@"`;
    const wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"];
    const node = await RunningNode.start(scene, { wrapper });
    const { path, token } = await node.room("a");
    const filler = `/proc/${node.pid}/root${state}/filler`;
    assert.throws(() => execFileSync("sh", ["-c", `cat /dev/zero > ${filler}`], { stdio: "pipe" }));

    for (const [method, target, body] of [
      ["PUT", "/v1/rooms/b", { workspace: "b" }],
      ["PUT", path, { workspace: "elsewhere" }],
      ["POST", `${path}/token`],
      ["POST", `${path}/start`],
      ["DELETE", path],
    ])
      assertRefused(await node.ask(method, target, { body }), 500, "storage_failed", /full/);
    await node.logged(/error +room=b .*storage_failed/);
    assert.equal((await node.get(path, { token })).workspace, scene.path("workspaces/a"));
    assert.equal((await node.get("/v1/rooms")).rooms.length, 1);
    await node.get(`${path}/turns`);

    fs.rmSync(filler);
    await node.room("b");
    assert.equal((await node.post(`${path}/start`)).state, "live");
    await node.stop();
  }),
);
