// The exporter: its variables, and collectors that fail.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { test } from "node:test";
import { modernClient } from "../api/mcp.mjs";
import { RunningNode, eventually, textOf } from "../api/node.mjs";
import { Scene, until } from "../commands/scene.mjs";
import { Collector, newCaller, withCollector, withSdkServer } from "./collector.mjs";

const health = "GET /healthz";
const dropped = (node, reason) => node.metric(`roomhost_spans_dropped_total{reason="${reason}"}`);
const asked = (collector, times) => until(() => `${times} exports`, () => collector.requests.length >= times);
/** With this, reading the metrics makes no span. */
const onlyCallers = { OTEL_TRACES_SAMPLER: "parentbased_always_off" };

test("I5: a node exports nothing unless it is asked to and can, and says why not", async () => {
  for (const [variables, warning] of [
    [{ OTEL_EXPORTER_OTLP_ENDPOINT: "", OTEL_SERVICE_NAME: "x" }],
    [{ OTEL_SDK_DISABLED: "TRUE" }],
    [{ OTEL_TRACES_EXPORTER: "none" }],
    [{ OTEL_TRACES_EXPORTER: "zipkin" }, /OTEL_TRACES_EXPORTER names an exporter that is ignored/],
    [{ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, /no traces are exported: OTEL_EXPORTER_OTLP_PROTOCOL .* grpc is not supported/],
    [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "secret" }, /OTEL_EXPORTER_OTLP_TRACES_ENDPOINT must be an http or https URL/],
    [{ OTEL_EXPORTER_OTLP_HEADERS: "Bearer secret" }, /OTEL_EXPORTER_OTLP_HEADERS must be a list/],
    [{ OTEL_EXPORTER_OTLP_HEADERS: "secret=a%0D%0Ab: c" }, /OTEL_EXPORTER_OTLP_HEADERS has a name or a value/],
  ])
    await withCollector({}, variables, async (node, _, collector) => {
      // Before any span is made, so that none could go to a default address.
      await node.logged(/serving /);
      assert.doesNotMatch(node.running.stderr, /exporting traces|secret/);
      await node.get("/healthz", newCaller());
      await node.stop();
      assert.deepEqual(collector.requests, []);
      (warning ? assert.match : assert.doesNotMatch)(node.running.stderr, warning ?? /OTEL_/);
    })();
});

test("I5: both encodings carry the same, to the URL and with the headers that the variables give", async () => {
  const seen = [];
  for (const [protocol, name, path, expectedUrl] of [
    ["http/protobuf", "OTEL_EXPORTER_OTLP_ENDPOINT", "/base?q=1", "/base/v1/traces?q=1"],
    ["http/json", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "/whole", "/whole"],
  ]) {
    const variables = ({ url }) => ({
      [name]: `${url}${path}`,
      OTEL_EXPORTER_OTLP_PROTOCOL: "grpc",
      OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: protocol,
      OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
      OTEL_EXPORTER_OTLP_HEADERS: "authorization=Basic%20a+b==, x-team = t",
      OTEL_SERVICE_NAME: "rooms",
      OTEL_RESOURCE_ATTRIBUTES: "service.name=other,region=a%2C%22%C3%A9,empty=",
      OTEL_ATTRIBUTE_COUNT_LIMIT: "4",
      OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: "5",
      OTEL_BSP_MAX_QUEUE_SIZE: "many",
      OTEL_BSP_SCHEDULE_DELAY: "600000",
    });
    await withCollector({}, variables, async (node, _, collector) => {
      await node.get("/healthz", newCaller());
      await node.stop();
      const [{ url, headers, spans: [span] }] = collector.requests;
      assert.deepEqual([url, headers.authorization, headers["x-team"], headers["content-encoding"]], [expectedUrl, "Basic a+b==", "t", "gzip"]);
      assert.equal(headers["content-type"].endsWith("json"), protocol === "http/json");
      assert.match(node.running.stderr, /OTEL_BSP_MAX_QUEUE_SIZE must be a number .* and is ignored/);
      seen.push([span.resource, span.attributes, span.droppedAttributesCount]);
    })();
  }
  const [[resource, attributes, droppedCount], other] = seen;
  assert.deepEqual(other, seen[0]);
  assert.deepEqual([resource["service.name"], resource.region, resource.empty], ["rooms", 'a,"é', ""]);
  assert.deepEqual([attributes["http.route"], droppedCount], ["/heal", 1]);
});

test(
  "I5: a collector that hangs costs a bounded queue, holds up no request, and cannot hold up a stop",
  withCollector({}, { ...onlyCallers, OTEL_BSP_MAX_QUEUE_SIZE: "5", OTEL_EXPORTER_OTLP_TIMEOUT: "600000", OTEL_BSP_EXPORT_TIMEOUT: "600000" }, async (node, _, collector) => {
    let release;
    collector.answer = () => new Promise((resolve) => (release = resolve));
    await node.get("/healthz", newCaller());
    await asked(collector, 1);
    for (let i = 0; i < 12; i++) await node.get("/healthz", newCaller());
    assert.equal(await dropped(node, "queue_full"), 7);
    release({});
    await asked(collector, 2);
    assert.equal(collector.requests[1].spans.length, 5);
    assert.equal(await node.metric("roomhost_spans_exported_total"), 1);
    await node.stop();
    assert.match(node.running.stderr, /the trace collector did not answer in time/);
  }),
);

test("I5 P5: only what may pass is sent again, and what is lost is counted", async () => {
  for (const protocol of ["http/protobuf", "http/json"]) {
    const variables = { ...onlyCallers, OTEL_EXPORTER_OTLP_PROTOCOL: protocol, OTEL_EXPORTER_OTLP_HEADERS: "key=secret" };
    await withCollector({}, variables, async (node, _, collector) => {
      const answers = [{ status: 401, body: "secret is wrong" }, { rejected: 1 }, { status: 503 }, {}];
      collector.answer = () => answers.shift();
      for (const exports of [1, 2, 4]) {
        await node.get("/healthz", newCaller());
        await asked(collector, exports);
      }
      await node.logged(/takes spans again/);
      const ids = collector.requests.map(({ spans }) => spans[0].spanId);
      assert.deepEqual([new Set(ids).size, ids[2]], [3, ids[3]]);
      assert.deepEqual([await dropped(node, "export_failed"), await node.metric("roomhost_spans_exported_total")], [2, 1]);
      assert.deepEqual(node.running.stderr.match(/the trace collector [^"\n]*|secret/g), [
        "the trace collector answered HTTP 401",
        "the trace collector takes spans again",
      ]);
    })();
  }
});

test(
  "I5: a collector that is not there, or that asks for too long a wait, loses the batch",
  withCollector({}, { ...onlyCallers, OTEL_BSP_EXPORT_TIMEOUT: "1000" }, async (node, _, collector) => {
    collector.answer = () => ({ status: 429, headers: { "retry-after": "60" } });
    await node.get("/healthz", newCaller());
    await eventually("a loss", async () => (await dropped(node, "export_failed")) === 1);
    assert.equal(collector.requests.length, 1);
    collector.server.closeAllConnections();
    collector.server.on("connection", (socket) => socket.destroy());
    await node.get("/healthz", newCaller());
    await eventually("another loss", async () => (await dropped(node, "export_failed")) === 2);
  }),
);

test(
  "I5: a ratio decides by the trace's id, and with no propagator a caller's traceparent passes unchanged",
  withCollector(withSdkServer, { OTEL_TRACES_SAMPLER: "traceidratio", OTEL_TRACES_SAMPLER_ARG: "0.5" }, async (node, scene, collector) => {
    for (const digit of "19") await node.get("/healthz", { headers: { traceparent: `00-${digit.repeat(32)}-${"1".repeat(16)}-00` } });
    await node.stop();
    assert.deepEqual(collector.spans.map(({ name, traceId }) => [name, traceId]), [[health, "1".repeat(32)]]);

    Object.assign(scene.env, { OTEL_TRACES_SAMPLER: "", OTEL_PROPAGATORS: "none" });
    const next = await RunningNode.start(scene);
    const { traceparent, traceId } = newCaller();
    const { body } = await modernClient(next, await next.room("a")).call("s__trace", {}, { _meta: { traceparent } });
    assert.equal(textOf(body.result), traceparent);
    assert.notEqual((await collector.find("tools/call trace")).traceId, traceId);
  }),
);

test(
  "I5: a collector may have its own authority, and ask for a certificate",
  Scene.play(async (scene) => {
    const [certFile, keyFile] = ["cert.pem", "key.pem"].map(scene.path);
    const request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...request.split(" "), "-out", certFile, "-keyout", keyFile], { stdio: "pipe" });
    const [cert, key] = [certFile, keyFile].map((file) => fs.readFileSync(file));
    const collector = await Collector.start({ cert, key, ca: cert, requestCert: true });
    scene.configure({});
    Object.assign(scene.env, collector.variables, {
      OTEL_EXPORTER_OTLP_CERTIFICATE: certFile,
      OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE: certFile,
      OTEL_EXPORTER_OTLP_CLIENT_KEY: keyFile,
    });
    const node = await RunningNode.start(scene);
    await node.get("/healthz");
    await collector.find(health);
    await node.stop();
    collector.close();
  }),
);
