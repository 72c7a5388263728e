// A collector on loopback, which holds each export against OTLP's own generated definitions.
import assert from "node:assert/strict";
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import definitions from "otlp-definitions/build/src/generated/root.js";
import { withNode } from "../api/node.mjs";
import { inCheckout, until } from "../commands/scene.mjs";

const { ExportTraceServiceRequest, ExportTraceServiceResponse } = definitions.opentelemetry.proto.collector.trace.v1;
export const { SpanKind } = definitions.opentelemetry.proto.trace.v1.Span;
const { StatusCode } = definitions.opentelemetry.proto.trace.v1.Status;

/** OTLP's JSON is protobuf's, but for ids in hex. */
const isId = (key) => /^(trace|span|parentSpan)Id$/.test(key);
const recoded = (text, from, to) =>
  JSON.parse(text, (key, value) => (isId(key) ? Buffer.from(value, from).toString(to) : value));
const asJson = (message) =>
  recoded(JSON.stringify(ExportTraceServiceRequest.toObject(message, { longs: String, bytes: String })), "base64", "hex");
const encoded = (message) => Buffer.from(ExportTraceServiceRequest.encode(message).finish());

/** Each goes there and back, which loses whatever the definitions do not have. */
const decoders = {
  "application/x-protobuf"(body) {
    const message = ExportTraceServiceRequest.decode(body);
    assert(encoded(message).equals(body));
    return asJson(message);
  },
  "application/json"(body) {
    const message = ExportTraceServiceRequest.fromObject(recoded(body, "hex", "base64"));
    const json = asJson(ExportTraceServiceRequest.decode(encoded(message)));
    assert.deepEqual(json, JSON.parse(body));
    return json;
  },
};

function plain(attributes = []) {
  const pairs = attributes.map(({ key, value }) => [key, value.intValue ? Number(value.intValue) : Object.values(value)[0]]);
  assert.equal(new Map(pairs).size, pairs.length, "a key is repeated");
  return Object.fromEntries(pairs);
}

function spansIn({ resourceSpans: [{ resource, scopeSpans: [{ scope, spans }] }] }) {
  assert.equal(scope.name, "roomhost");
  return spans.map((span) => {
    assert.match(`${span.traceId} ${span.spanId} ${span.parentSpanId ?? ""}`, /^\w{32} \w{16} (\w{16})?$/);
    const [start, end] = [span.startTimeUnixNano, span.endTimeUnixNano].map((time) => Number(time) / 1e6);
    assert(start <= end && Math.abs(Date.now() - end) < 600_000);
    const attributes = plain(span.attributes);
    const failed = span.status?.code === StatusCode.STATUS_CODE_ERROR;
    assert.equal(failed, "error.type" in attributes);
    return { ...span, start, end, attributes, error: attributes["error.type"], resource: plain(resource.attributes) };
  });
}

export class Collector {
  requests = [];
  /** Of the requests that it has taken. */
  spans = [];
  /** Gives `{status, headers, rejected}` for a request, or a promise of that. */
  answer = () => ({});

  static async start(tls) {
    const collector = new Collector();
    collector.server = (tls ? https : http).createServer({ ...tls }, (...both) => collector.#take(...both));
    await once(collector.server.listen(0, "127.0.0.1").unref(), "listening");
    collector.url = `${tls ? "https" : "http"}://127.0.0.1:${collector.server.address().port}`;
    return collector;
  }

  /** What has a node export to it with no delay. */
  get variables() {
    return { OTEL_EXPORTER_OTLP_ENDPOINT: this.url, OTEL_BSP_SCHEDULE_DELAY: "0" };
  }

  async #take(request, response) {
    const { url, headers } = request;
    const sent = await buffer(request);
    const body = headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    const type = headers["content-type"];
    const taken = { url, headers, body, spans: spansIn(decoders[type](body)) };
    this.requests.push(taken);
    const { status = 200, rejected, ...more } = await this.answer(taken);
    if (status === 200) this.spans.push(...taken.spans);
    const result = rejected ? { partialSuccess: { rejectedSpans: `${rejected}`, errorMessage: "no" } } : {};
    const reply = type.endsWith("json")
      ? JSON.stringify(result)
      : ExportTraceServiceResponse.encode(ExportTraceServiceResponse.fromObject(result)).finish();
    response.writeHead(status, { "content-type": type, ...more.headers }).end(more.body ?? reply);
  }

  /** All that it was sent, for looking for what must not be there. */
  get text() {
    return this.requests.map(({ body }) => body.toString()).join();
  }

  /** Waits for the first span of that name. */
  async find(name) {
    const look = () => this.spans.find((span) => span.name === name);
    await until(() => `the span ${name}`, look);
    return look();
  }

  /** Waits until the spans under that caller have this outline, and gives them by name. */
  async expect(caller, expected) {
    const mine = () => this.spans.filter((span) => span.traceId === caller.traceId);
    const outline = (parent, indent) =>
      mine()
        .filter((span) => span.parentSpanId === parent)
        .sort((a, b) => a.start - b.start)
        .flatMap(({ name, error, spanId }) => [`${indent}${name}${error ? ` (${error})` : ""}`, ...outline(spanId, `${indent}  `)]);
    await until(
      () => `${expected.join("\n")}\nin ${mine().map((span) => span.name)}`,
      () => outline(caller.spanId, "").length >= expected.length,
    );
    assert.deepEqual(outline(caller.spanId, ""), expected);
    return Object.fromEntries(mine().map((span) => [span.name, span]));
  }

  close() {
    this.server.close().closeAllConnections();
  }
}

let callers = 0;

/** A new trace of the test's own. It is also the options of a request in that trace. */
export function newCaller({ flags = "01", ...headers } = {}) {
  const spanId = `${++callers}`.padStart(16, "c");
  const traceId = `0a${spanId}`.padEnd(32, "d");
  const traceparent = `00-${traceId}-${spanId}-${flags}`;
  return { traceId, spanId, traceparent, headers: { traceparent, ...headers } };
}

export const traceparentOf = (span) => `00-${span.traceId}-${span.spanId}-01`;

/** As `withNode`, and `body` gets the collector last. `variables` may be a function of that. */
export function withCollector(config, variables, body) {
  return async () => {
    const collector = await Collector.start();
    const configure = (scene) => {
      Object.assign(scene.env, collector.variables, typeof variables === "function" ? variables(collector) : variables);
      return typeof config === "function" ? config(scene) : config;
    };
    await withNode(configure, (node, scene) => body(node, scene, collector))().finally(() => collector.close());
  };
}

/** A config whose rooms have the official SDK's server as `s`. Its `trace` says what it was sent. */
export function withSdkServer(scene) {
  const script = inCheckout("tests/peers/sdk-server.mjs");
  return { mcpServers: { s: { command: "bun", args: [script, "--journal", scene.path("s.journal")] } } };
}
