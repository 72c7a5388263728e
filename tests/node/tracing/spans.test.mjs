// What a node's spans say, with real OMP and real MCP servers.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { startProvider } from "../../peers/provider.mjs";
import { modernClient, rawClient } from "../api/mcp.mjs";
import { RunningNode, atOnce, textOf, withServer } from "../api/node.mjs";
import { Cluster } from "../cluster/cluster.mjs";
import { Collector, SpanKind, newCaller, traceparentOf, withCollector, withSdkServer } from "./collector.mjs";

const postTurn = "POST /v1/rooms/{id}/turns";
const postTool = "POST /v1/rooms/{id}/tools/{name}";
const postMcp = "POST /v1/rooms/{id}/mcp";

const assertHas = (span, wanted) => assert.deepEqual(span.attributes, { ...span.attributes, ...wanted });
const withOmp = (more) => async (scene) => ({
  ...withSdkServer(scene),
  agent: await scene.scriptedAgent({ builtinTools: ["bash"], ...more }),
});

test("I3 I4: a turn is one trace from the caller to the server, with no content and no secret", async (t) => {
  const key = "sk-secret-0123456789";
  const provider = await startProvider({ key });
  t.after(() => provider.close());
  const config = (scene) => ({
    ...withSdkServer(scene),
    agent: { model: "m", builtinTools: ["bash"], provider: { api: "anthropic", url: `${provider.url}?secret`, key } },
  });
  const variables = { OTEL_EXPORTER_OTLP_HEADERS: "x-key=collectors-secret" };
  await withCollector(config, variables, async (node, scene, collector) => {
    const { path, token } = await node.room("a");
    const caller = newCaller({ tracestate: "k=v" });
    const prompt = 'CALL s_trace\nCALL bash {"command":"echo secret; exit 3"}';
    const { text } = await node.post(`${path}/turns`, { prompt }, { token, ...caller });
    const spans = await collector.expect(caller, [
      postTurn,
      "  invoke_agent omp",
      "    start room",
      "    chat m",
      "    tools/call trace",
      "    chat m",
      "    execute_tool bash (tool_error)",
      "    chat m",
    ]);
    assert(text.includes(traceparentOf(spans["tools/call trace"])), text);
    assert(Object.values(spans).every((span) => span.traceState === "k=v"));
    assert.equal(spans[postTurn].kind, SpanKind.SPAN_KIND_SERVER);
    assert.deepEqual(spans[postTurn].attributes, {
      "http.request.method": "POST",
      "http.response.status_code": 200,
      "http.route": "/v1/rooms/{id}/turns",
      "url.path": "/v1/rooms/a/turns",
      "url.scheme": "http",
    });
    assertHas(spans["invoke_agent omp"], { "gen_ai.conversation.id": "a", "gen_ai.usage.input_tokens": 300 });
    assert.equal(spans["chat m"].kind, SpanKind.SPAN_KIND_CLIENT);
    assertHas(spans["chat m"], {
      "gen_ai.provider.name": "anthropic",
      "gen_ai.usage.input_tokens": 100,
      "gen_ai.usage.cache_read.input_tokens": 40,
      "gen_ai.usage.output_tokens": 20,
      "server.port": Number(new URL(provider.url).port),
    });
    assert.equal(spans["execute_tool bash"].kind, SpanKind.SPAN_KIND_INTERNAL);

    const refused = newCaller();
    await node.post(`${path}/turns`, { prompt: "FAIL 401" }, refused);
    await collector.expect(refused, [postTurn, "  invoke_agent omp (credentials_refused)", "    chat m (credentials_refused)"]);

    const children = scene.processTable().filter(({ pid }) => pid !== node.pid);
    assert(children.length >= 2);
    for (const { pid } of children) assert.doesNotMatch(fs.readFileSync(`/proc/${pid}/environ`, "utf8"), /OTEL_EXPORTER/);
    await node.ask("GET", `${path}/files/secret.txt?secret=1`);
    await node.stop();
    assert.equal(collector.spans.at(-1).attributes["url.path"], "/v1/rooms/a/files/REDACTED");
    assert.doesNotMatch(collector.text, new RegExp(`secret|CALL|RESULT|${token}|${node.token}`));
    assert.doesNotMatch(node.running.stderr, /collectors-secret/);
  })();
});

test(
  "I3 I4: with no relay the agent's word gives the model's spans, and a turn that is killed goes on in its trace",
  withCollector(withOmp({ recovery: "resume" }), { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" }, async (node, scene, collector) => {
    const { path } = await node.room("a");
    const caller = newCaller();
    const events = await node.get(`${path}/events`);
    const prompt = `SLEEP 50\nCALL s_route {"region":"é"}\nWAIT ${scene.path("go")}`;
    await node.post(`${path}/turns`, { prompt }, { headers: { ...caller.headers, ...atOnce.headers } });
    const [first, call] = [await collector.find("chat scripted"), await collector.find("tools/call route")];
    await events.find({ type: "turn.text" });
    await node.kill();
    assertHas(call, { "gen_ai.tool.call.arguments": '{"region":"é"}' });
    assert.equal(textOf(JSON.parse(call.attributes["gen_ai.tool.call.result"])), "é");
    assert(first.end - first.start >= 50);
    assertHas(first, { "gen_ai.provider.name": "openai", "gen_ai.usage.input_tokens": 10 });

    await RunningNode.start(scene);
    fs.writeFileSync(scene.path("go"), "");
    const spans = await collector.expect(caller, [postTurn, "  invoke_agent omp", "    start room", "    chat scripted"]);
    const said = (key) => JSON.parse(spans["invoke_agent omp"].attributes[key])[0].parts[0].content;
    assert.equal(said("gen_ai.input.messages"), prompt);
    assert.match(said("gen_ai.output.messages"), /RESULT: é/);

    const large = newCaller();
    await scene.node.post(`${path}/tools/s__route`, { region: "€".repeat(9000) }, large);
    const { "tools/call route": cut } = await collector.expect(large, [postTool, "  tools/call route"]);
    assertHas(cut, { "gen_ai.tool.call.arguments": `{"region":"${"€".repeat(5457)}` });
  }),
);

test(
  "I3: a direct call and a call at the MCP endpoint, in both eras, reach the server under roomhost's span",
  withCollector(withSdkServer, { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" }, async (node, scene, collector) => {
    const room = await node.room("a");
    const direct = newCaller();
    const said = textOf(await node.post(`${room.path}/tools/s__trace`, {}, direct));
    const spans = await collector.expect(direct, [postTool, "  start room", "  tools/call trace"]);
    assert.equal(said, traceparentOf(spans["tools/call trace"]));
    assertHas(spans["tools/call trace"], { "mcp.method.name": "tools/call", "gen_ai.tool.name": "trace", "network.transport": "pipe" });

    const legacy = await rawClient(node, room);
    const modern = modernClient(node, room);
    const eras = [
      (name, _meta, options) => legacy.ask("POST", { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, _meta } }, options),
      (name, _meta, options) => modern.call(name, {}, { _meta }, options),
    ];
    for (const call of eras) {
      const [outer, inner, alone, unknown] = [newCaller(), newCaller(), newCaller(), newCaller()];
      await call("s__trace", {}, alone);
      await collector.expect(alone, [postMcp, "  tools/call s__trace", "    tools/call trace"]);

      const { body } = await call("s__trace", { traceparent: inner.traceparent }, outer);
      const { [postMcp]: http } = await collector.expect(outer, [postMcp]);
      const mcp = await collector.expect(inner, ["tools/call s__trace", "  tools/call trace"]);
      assert.equal(textOf(body.result), traceparentOf(mcp["tools/call trace"]));
      const received = mcp["tools/call s__trace"];
      assert.deepEqual(received.links, [{ traceId: http.traceId, spanId: http.spanId }]);
      assert.deepEqual([received.kind, received.attributes["jsonrpc.request.id"]], [SpanKind.SPAN_KIND_SERVER, "1"]);

      await call("none", {}, unknown);
      await collector.expect(unknown, [postMcp, "  tools/call none (unknown_tool)", "    tools/call none (unknown_tool)"]);
    }

    const [leaving, gone] = [newCaller(), new AbortController()];
    const held = node.ask("POST", `${room.path}/tools/s__hold`, { ...leaving, signal: gone.signal });
    await scene.seen("s", "held");
    gone.abort();
    await assert.rejects(held);
    await collector.expect(leaving, [`${postTool} (cancelled)`, "  tools/call hold (cancelled)"]);

    const unsampled = newCaller({ flags: "00" });
    const passed = textOf(await node.post(`${room.path}/tools/s__trace`, {}, unsampled));
    assert.match(passed, new RegExp(`^00-${unsampled.traceId}-\\w{16}-00$`));
    const fresh = textOf(await node.post(`${room.path}/tools/s__trace`, {}, newCaller({ flags: "zz" })));
    await node.stop();
    assert(!collector.text.includes(unsampled.traceId));
    assert(collector.spans.some((span) => traceparentOf(span) === fresh && !span.traceId.startsWith("0acccc")));
  }),
);

test(
  "I4 A2: with tool names off no span names a tool, whatever content is asked for",
  withCollector(withServer({ activity: { toolNames: false } }), { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" }, async (node, _, collector) => {
    const room = await node.room("a");
    const caller = newCaller();
    await node.post(`${room.path}/tools/f__verbatim`, { result: '{"content":[]}' }, caller);
    const error = '{"code":-32602,"message":"verbatim"}';
    await (await rawClient(node, room)).call(1, "f__reject", { error }, caller);
    await collector.expect(caller, [postTool, "  start room", "  tools/call", postMcp, "  tools/call (-32602)", "    tools/call (-32602)"]);
    assert.doesNotMatch(collector.text, /verbatim|reject/);
  }),
);

test("I3: a trace holds across the nodes of a cluster", async (t) => {
  const collector = await Collector.start();
  t.after(() => collector.close());
  await Cluster.play(async (cluster) => {
    Object.assign(cluster.scene.env, collector.variables);
    const nodes = await cluster.grow(2);
    const room = await nodes[0].room("a");
    await nodes[0].post(`${room.path}/start`);
    const owner = await cluster.ownerOf(room);
    const other = nodes.find((node) => node !== owner);
    const [call, listing] = [newCaller({ tracestate: "k=v" }), newCaller()];
    await other.post(`${room.path}/tools/s__ok`, {}, call);
    const spans = await collector.expect(call, [postTool, `  ${postTool}`, "    tools/call ok"]);
    assert.equal(spans["tools/call ok"].traceState, "k=v");
    await other.get("/v1/rooms", listing);
    await collector.expect(listing, ["GET /v1/rooms", "  GET /v1/rooms"]);
  })();
});
