// Logs, metrics, events, and the `roomhost rooms` client.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertExit, jsonLines } from "../commands/scene.mjs";
import { assertRefused, withAgent, withNode, withServer } from "./node.mjs";

test(
  "P5 and A2: every JSON log line names its room and none holds a secret or what was said",
  withNode(
    withAgent({ apiKey: "sk-model-secret" }),
    async (node, scene) => {
      const f = { ...scene.faultServer("f"), env: { KEY: "server-secret" } };
      const open = await node.room("open", { mcpServers: { f } });
      await node.post(`${open.path}/turns`, { prompt: 'CALL say {"text":"private words"}' });
      const body = { stderr: "server-secret\nx" };
      await node.ask("POST", `${open.path}/tools/f__drop`, { body });
      const shy = await node.room("shy", { agent: null, activity: { toolNames: false } });
      await node.post(`${shy.path}/tools/f__fail`, { text: "private words" });
      await node.logged(/"shy".*call.ended/);
      const metrics = await node.get("/metrics");
      for (const [series, value] of [
        ['roomhost_calls_total{outcome="ok"}', 1],
        ['roomhost_calls_total{outcome="error"}', 1],
        ['roomhost_turns_total{status="completed"}', 1],
        ['roomhost_rooms{state="live"}', 2],
        ['roomhost_http_requests_total{method="PUT",route="/v1/rooms/{id}",status="201"}', 2],
      ])
        assert.equal(await node.metric(series), value, series);
      assert.doesNotMatch(metrics, /"(open|shy|f)"|f__|secret/);

      await node.stop();
      assert.doesNotMatch(node.running.stderr, /-secret|private words/);
      const lines = jsonLines(node.running.stderr);
      for (const line of lines)
        assert(["time", "level", "room", "generation", "type"].every((key) => key in line));
      const calls = lines.filter(({ type }) => type === "call.ended");
      assert(calls.every(({ durationMs, generation }) => durationMs > 0 && generation === 1));
      assert.deepEqual(
        calls.map(({ room, tool, outcome }) => [room, /say|drop/.exec(tool)?.[0] ?? tool, outcome]),
        [
          ["open", "say", "ok"],
          ["open", "drop", "failed"],
          ["shy", undefined, "error"],
        ],
      );
    },
    { flags: ["--log-format", "json", "--log-level", "debug"] },
  ),
);

test(
  "the text log warns of an agent with built-in tools and no sandbox",
  withNode({}, async (node) => {
    const agent = { model: "anthropic/some-model" };
    await node.room("boxed", { agent, sandbox: true });
    await node.room("toothless", { agent: { ...agent, builtinTools: [] } });
    await node.room("exposed", { agent });
    await node.logged(/warning +room=exposed generation=0 .*no sandbox/);
    assert.equal(node.running.stderr.split("no sandbox").length, 2);
    for (const line of node.running.stderr.trimEnd().split("\n"))
      assert.match(line, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z [a-z ]{7} room=\S+ generation=\d+ type=/);
  }),
);

test(
  "a log that nobody reads holds up neither requests nor the exit",
  withNode(withServer(), async (node) => {
    const { path } = await node.room("a".repeat(128));
    node.running.child.stderr.pause();
    node.running.child.on("exit", () => node.running.child.stderr.resume());
    for (let round = 0; round < 30; round++)
      await Promise.all(Array.from({ length: 50 }, () => node.post(`${path}/tools/f__echo`)));
  }),
);

test(
  "in a rush of calls the metrics count each one that was answered, and the log loses none",
  withNode(withServer(), async (node) => {
    const { path } = await node.room("a");
    for (let round = 1; round <= 20; round++) {
      await Promise.all(Array.from({ length: 30 }, () => node.post(`${path}/tools/f__echo`)));
      const scrapes = [1, 2].map(() => node.metric('roomhost_calls_total{outcome="ok"}'));
      assert.deepEqual(await Promise.all(scrapes), [30 * round, 30 * round]);
    }
    await Promise.all(Array.from({ length: 30 }, () => node.post(`${path}/tools/f__echo`)));
    await node.stop();
    assert.equal(node.running.stderr.match(/room=a generation=1 type=call\.ended /g).length, 630);
  }),
);

test(
  "a stream of events resumes where it was and shows nothing of other rooms",
  withNode(withServer(), async (node) => {
    const [a, b] = [await node.room("a"), await node.room("b")];
    const all = await node.get("/v1/events");
    const whole = await node.get(`${a.path}/events`, { token: a.token });
    for (const { path } of [a, b, a]) await node.post(`${path}/tools/f__echo`);
    await node.post(`${a.path}/retire`);
    await whole.find({ type: "room.state", state: "idle" });
    await all.find({ type: "call.ended", room: "b" });
    assert(whole.events.every(({ room }) => room === "a"));
    assert(whole.ids.every((id, i) => id === whole.ids[0] + i));

    for (const [after, skipped] of [
      [whole.ids[2], 3],
      [0, 0],
    ]) {
      const resumed = await node.get(`${a.path}/events`, { headers: { "last-event-id": after } });
      await resumed.find({ type: "room.state", state: "idle" });
      assert.deepEqual(resumed.events, whole.events.slice(skipped));
    }
    const headers = { "last-event-id": "yesterday" };
    assertRefused(await node.ask("GET", "/v1/events", { headers }), 400, "invalid_request");
  }),
);

test(
  "a quiet stream is kept alive past every timeout",
  withNode({ node: { requestTimeoutMs: 5000, idleConnectionMs: 5000 } }, async (node) => {
    const socket = await node.socket();
    socket.write(node.head("GET /v1/events"));
    await socket.shows(/^HTTP\/1.1 200[^]*\r\n: keep-alive\n\n\r\n$/);
  }),
);

test(
  "roomhost rooms drives a node",
  withNode(withAgent(), async (node, scene) => {
    Object.assign(scene.env, { ROOMHOST_URL: node.url, ROOMHOST_TOKEN: node.token });
    const rooms = async (...args) => {
      const { status, stdout, stderr } = await scene.run("rooms", ...args);
      assert.equal(status, 0, stderr);
      return stdout;
    };
    const workspace = scene.path("w");
    scene.write("spec.json", JSON.stringify({ workspace, agent: null }));
    const { token } = JSON.parse(await rooms("put", "a", "--workspace", workspace));
    await rooms("put", "b", "spec.json");
    assert.equal(JSON.parse(await rooms("show", "b", "--spec")).agent, null);
    assert.equal(await rooms("prompt", "a", "hello"), "ECHO: hello\n");
    assert.equal(jsonLines(await rooms("prompt", "a", "x", "--json")).at(-1).text, "ECHO: x");
    assertExit(await scene.run("rooms", "prompt", "a", "FAIL 400"), 1, /agent_failed/);
    assert.match(await rooms("list"), /^ROOM +STATE.*\na +live +1 .*\nb +idle +0 .*\n$/);
    assert.equal(await rooms("cancel", "a"), '{"cancelled":false}\n');

    const events = scene.start("rooms", "events", "a", "--after", "0");
    await events.printed(/turn.ended/);
    await rooms("retire", "a", "--drain");
    assert.equal(JSON.parse(await rooms("show", "a")).state, "idle");
    const granted = JSON.parse(await rooms("grant", "a", "read,prompt", "--expires-in", "600000"));
    await node.post("/v1/rooms/a/cancel", undefined, { token: granted.token });
    assert(Date.parse(granted.expiresAt) <= Date.now() + 600_000);
    assertExit(await scene.run("rooms", "grant", "a", "write"), 2, /"write", which is none of read/);
    assert.notEqual(JSON.parse(await rooms("token", "a")).token, token);
    await rooms("delete", "a");
    assert.equal((await events.ended()).status, 0);
    assert.equal(JSON.parse(await rooms("list", "--json")).length, 1);
    assertExit(await scene.run("rooms", "show", "a"), 1, /not_found/);
    scene.env.ROOMHOST_TOKEN = token;
    assertExit(await scene.run("rooms", "list"), 1, /unauthorized/);
  }),
);
