// The forms that proxies and clients give a request, and input that a route does not take.
import assert from "node:assert/strict";
import { test } from "node:test";
import { initialize } from "./mcp.mjs";
import { assertRefused, withNode, withServer } from "./node.mjs";

/** All that the node sends until it closes the connection. */
async function answerTo(node, bytes) {
  const socket = await node.socket();
  socket.write(bytes);
  await socket.ended();
  return socket.received;
}

const closing = (node, line, ...headers) => node.head(line, "Connection: close", ...headers);

test(
  "a slash at the end, HEAD, a bare bracket and an absolute target reach their routes",
  withNode(withServer(), async (node) => {
    const { path } = await node.room("a");
    const body = JSON.stringify(initialize);
    const accept = "Accept: application/json, text/event-stream";
    const post = closing(node, `POST ${path}/mcp/`, accept, `Content-Length: ${body.length}`);
    assert.match(await answerTo(node, post + body), /^HTTP\/1.1 200[^]*Mcp-Session-Id/);

    const [head, json] = (await answerTo(node, closing(node, `GET ${path}`))).split("\r\n\r\n");
    const { id } = JSON.parse(json);
    assert.equal(id, "a");
    assert(Math.abs(Date.parse(/^Date: (.* GMT)\r$/m.exec(head)[1]) - Date.now()) < 120_000);
    for (const target of [path, `${path}/events`, "/v1/rooms", "/metrics"])
      assert.match(await answerTo(node, closing(node, `HEAD ${target}`)), /^HTTP\/1.1 200[^]*\r\n\r\n$/);
    assert.match(await answerTo(node, closing(node, "HEAD /v1/rooms/b")), /^HTTP\/1.1 404[^]*\r\n\r\n$/);

    for (const target of [`${path}?f[a]=1|2&p=100%`, `http://localhost${path}`, `${node.url}${path}?x`])
      assert.match(await answerTo(node, closing(node, `GET ${target}`)), /^HTTP\/1.1 200[^]*"id":"a"/);
    const foreign = closing(node, `GET http://elsewhere.example${path}`);
    assert.match(await answerTo(node, foreign), /^HTTP\/1.1 403[^]*allowedHosts/);
  }),
);

test(
  "HAProxy's checks need no Host, and HTTP/1.1 still does",
  withNode({}, async (node) => {
    for (const method of ["GET", "HEAD", "OPTIONS"])
      assert.match(await answerTo(node, `${method} /readyz HTTP/1.0\r\n\r\n`), /^HTTP\/1.1 200/);
    assert.match(await answerTo(node, "GET /v1/rooms HTTP/1.0\r\n\r\n"), /^HTTP\/1.1 401/);
    for (const rest of ["1.0\r\nHost: elsewhere.example", "1.1\r\nConnection: close"])
      assert.match(await answerTo(node, `GET /readyz HTTP/${rest}\r\n\r\n`), /^HTTP\/1.1 403/);
  }),
);

test(
  "what a released route ignores is named in a header and the log, and a new route refuses it",
  withNode({}, async (node) => {
    const { path, token } = await node.room("a");
    const ignored = async (method, target, body) => {
      const answer = await node.ask(method, target, { body });
      assert(answer.status < 300, answer.text);
      return answer.headers["roomhost-ignored"];
    };
    assert.equal(await ignored("POST", `${path}/token`, { scopes: [] }), "body.scopes");
    await node.logged(/warning +room=a .*POST \/v1\/rooms\/{id}\/token ignored body\.scopes/);
    assertRefused(await node.ask("GET", path, { token }), 401, "unauthorized");
    assert.equal(await ignored("GET", "/v1/rooms?prefix=x&limit=1&limit=2"), "query.prefix, query.limit");
    assert.equal(await ignored("POST", `${path}/cancel`, "now"), "body");
    assert.equal(await ignored("GET", `${path}?a%0D%0Ab=secret`), "query.a%0D%0Ab");
    const many = Array.from({ length: 100 }, (_, i) => `k${i}`).join("&");
    assert.match(await ignored("GET", `${path}?${many}`), /query\.k15, \.\.\.$/);
    await node.logged(/query\.k15/);
    assert.doesNotMatch(node.running.stderr, /secret/);

    assert.equal(await ignored("GET", "/v1/rooms?limit=1"), undefined);
    assert.equal(await ignored("POST", `${path}/token`, {}), undefined);
    assertRefused(await node.ask("GET", "/v1/node?verbose=1"), 400, "invalid_request", /query\.verbose/);
  }),
);
