// The client against a real node, over links that fail.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { Roomhost, RoomhostError, WebhookVerificationError, verifyWebhook } from "@roomhost/client";
import { Webhook } from "standardwebhooks";
import { Drafts } from "../../../clients/typescript/dist/drafts.js";
import { RunningNode, withAgent, withNode } from "../../node/api/node.mjs";
import { all, deltaText } from "./support.mjs";

const connect = (node, options) => new Roomhost({ url: node.url, token: node.token, ...options });
const isStream = (request) => request.headers.get("accept") === "text/event-stream";

/** A fetch that loses the answer to the first request of a method, after the node has acted on it. */
function losing(method, sent = []) {
  return async (request) => {
    const response = await fetch(request);
    if (request.method === method && sent.push(request.url) === 1) throw new TypeError("fetch failed");
    return response;
  };
}

async function aLostAnswerMakesNoSecondTurn(node) {
  const sent = [];
  const room = connect(node, { fetch: losing("POST", sent) }).room("a");
  const turn = await room.prompt("one", { metadata: { ticket: 7 } });
  const { text, metadata } = await turn.outcome();
  assert.deepEqual([sent.length, turn.number, text, metadata], [2, 1, "ECHO: one", { ticket: 7 }]);
  assert.equal((await all(room.turns())).length, 1);
  const keyed = () => room.prompt("two", { idempotencyKey: "k" }).then((each) => each.number);
  assert.deepEqual([await keyed(), await keyed()], [2, 2]);
}

async function aSteerIsNeverSentTwice(node) {
  const sent = [];
  const turn = connect(node, { fetch: losing("POST", sent) }).room("a").turn(1);
  await assert.rejects(turn.steer("more"), { code: "unavailable", status: undefined, retryable: false });
  assert.equal(sent.length, 1);
}

async function aReplayHasItsTextAsDeltas(node) {
  const items = await all(connect(node).room("a").turn(2));
  assert.deepEqual([items[0].type, deltaText(items), items.at(-1).type], ["turn.queued", "ECHO: two", "turn.ended"]);
  assert(items.every((item) => item.turn === 2));
}

async function aSilentStreamIsOpenedAgainAndRepeatsNothing(node, scene) {
  const turn = await connect(node).room("a").prompt(`SAY first\nWAIT ${scene.path("on")}\nSAY second`);
  // The text goes on once two streams have had its start.
  let repeats = 0;
  const watching = async (request) => {
    const response = await fetch(request);
    if (!isStream(request)) return response;
    const transform = (bytes, controller) => {
      if (Buffer.from(bytes).includes("event: delta") && ++repeats === 2) fs.writeFileSync(scene.path("on"), "");
      controller.enqueue(bytes);
    };
    return new Response(response.body.pipeThrough(new TransformStream({ transform })), response);
  };
  const items = [];
  const following = connect(node, { fetch: watching, timeoutMs: 500 }).room("a").follow();
  for await (const item of following) if (items.push(item) && item.type === "turn.ended" && item.turn === turn.number) break;
  assert.equal(deltaText(items), "ECHO: oneECHO: twofirst\nsecond");
  assert.equal(items.filter((item) => item.type === "synced").length, 1);
  const seqs = items.flatMap((item) => item.seq ?? []);
  assert.deepEqual(seqs, seqs.map((_, place) => place + 1));
}

async function aSignalEndsTheWaitAndNotTheTurn(node) {
  const stop = new AbortController();
  const turn = await connect(node).room("a").prompt("SLEEP 100000", { signal: stop.signal });
  const reason = new Error("enough");
  const follow = async () => {
    for await (const item of turn) if (item.type === "turn.started") setImmediate(() => stop.abort(reason));
  };
  await assert.rejects(follow, reason);
  assert.equal((await turn.status()).status, "running");
  assert.equal(await turn.cancel(), true);
  assert.equal((await connect(node).room("a").turn(turn.number).outcome()).status, "cancelled");
}

async function aTokenIsRenewedWhenItsStreamEnds(node) {
  const made = [];
  const token = async () => {
    made.push(await connect(node).room("a").createToken({ scopes: ["read"] }));
    return made.at(-1).token;
  };
  const room = connect(node, { token }).room("a");
  for await (const item of room.follow()) {
    if (item.type === "turn.queued" && item.prompt === "later") break;
    if (item.type !== "synced") continue;
    await node.post("/v1/rooms/a/token");
    await node.post("/v1/rooms/a/turns", { prompt: "later" });
  }
  await assert.rejects(room.prompt("no"), { code: "forbidden", status: 403 });
  assert.equal(made.length, 2);
  await assert.rejects(connect(node, { token: () => "wrong" }).room("a").status(), { code: "unauthorized" });
}

async function listsAreReadToTheirEnds(node, scene) {
  let requests = 0;
  const small = (request) => (++requests, fetch(`${request.url}${request.url.includes("?") ? "&" : "?"}limit=2`, { headers: request.headers }));
  const host = connect(node, { fetch: small });
  for (const id of ["b", "c", "d"]) await connect(node).room(id).put({ workspace: scene.path(id), labels: { team: "x:y" } });
  assert.deepEqual((await all(host.rooms({ labels: { team: "x:y" } }))).map((room) => room.id), ["b", "c", "d"]);
  assert.equal(requests, 2);
  assert.deepEqual((await all(host.room("a").turns())).map((turn) => turn.turn), [5, 4, 3, 2, 1]);
  assert.deepEqual(await all(host.room("a").journal({ after: 1 })), (await node.get("/v1/rooms/a/journal?after=1")).entries);
}

async function filesKeepTheirBytesAndTheirRoute(node) {
  const room = connect(node).room("b");
  for (const content of ['"text"\n', "", new Uint8Array([0, 255])]) {
    await room.writeFile("a b/c?d", content);
    assert.deepEqual(Buffer.from(await (await room.readFile("a b/c?d")).arrayBuffer()), Buffer.from(content));
  }
  await assert.rejects(room.readFile("a b"), /is a folder/);
  await assert.rejects(room.writeFile("..", "{}"), /path cannot be "\.\."/);
  await assert.rejects(connect(node).room(".").usage(), /id cannot be "\."/);
}

async function errorsHaveTheirCodes(node) {
  const host = connect(node);
  await assert.rejects(host.room("e").put({ workspace: "w", limits: { tolls: 1 } }), (error) => {
    assert.deepEqual([error instanceof RoomhostError, error.code, error.status], [true, "invalid_config", 400]);
    return /tolls/.test(error.detail);
  });
  await assert.rejects(all(host.room("a").turn(99)), { code: "not_found" });
  assert.equal((await host.api.GET("/v1/rooms/{id}/spec", { params: { path: { id: "e" } } })).error.code, "not_found");
  await assert.rejects(connect(node, { token: "sec\nret" }).room("a").status(), { message: "token must be one line of ASCII" });

  const answers = [new Response("<h1>Bad Gateway</h1>", { status: 502 })];
  assert.equal((await connect(node, { fetch: (request) => answers.pop() ?? fetch(request) }).room("a").status()).id, "a");
}

async function whatIsErasedEndsItsFollowers(node) {
  const room = connect(node).room("a");
  await node.post("/v1/rooms/a/reset");
  await assert.rejects(all(room.turn(1)), { code: "not_found", detail: /keeps no more/ });
  assert.equal((await room.turn(1).outcome()).text, "ECHO: one");
  const follow = async () => {
    for await (const item of room.follow()) if (item.type === "synced") await room.delete();
  };
  await assert.rejects(follow, { code: "not_found" });
}

async function retriesEnd(node, scene) {
  await node.stop();
  const room = connect(node, { retryForMs: 200 }).room("b");
  for (const wait of [room.status(), all(room.follow())].map((each) => assert.rejects(each, { code: "unavailable", detail: /no answer/ })))
    await wait;
  await RunningNode.start(scene);
}

test("the client", (t) =>
  withNode(withAgent(), async (node, scene) => {
    await node.room("a");
    for (const step of [
      aLostAnswerMakesNoSecondTurn,
      aSteerIsNeverSentTwice,
      aReplayHasItsTextAsDeltas,
      aSilentStreamIsOpenedAgainAndRepeatsNothing,
      aSignalEndsTheWaitAndNotTheTurn,
      aTokenIsRenewedWhenItsStreamEnds,
      listsAreReadToTheirEnds,
      filesKeepTheirBytesAndTheirRoute,
      errorsHaveTheirCodes,
      whatIsErasedEndsItsFollowers,
      retriesEnd,
    ])
      await t.test(step.name, () => step(node, scene));
  })());

test("a text that is written again is given once and one that is lost is discarded", () => {
  const message = (text, more) => ({ type: "message", turn: 1, text, ...more });
  const [resumed, ended] = ["turn.resumed", "turn.ended"].map((type) => ({ type, turn: 1 }));
  for (const [stream, expected] of [
    [["ab", resumed, "a", "bc", message("abcd")], "ab|turn.resumed|c|d|message"],
    [["abc", resumed, "a", "x", message("ax")], "abc|turn.resumed|discard|ax|message"],
    [["abc", resumed, "a", message("a")], "abc|turn.resumed|discard|a|message"],
    [["ab", message("ab", { partial: true }), resumed, "ab"], "ab|message|turn.resumed|ab"],
    [["ab", ended], "ab|discard|turn.ended"],
    [["ab", { ...ended, turn: 2 }, message("ab")], "ab|turn.ended|message"],
    [["abc", message("ab", { cut: { text: 3 } })], "abc|message"],
    [["\na", "b", message("a\nb")], "\na|b|message"],
  ]) {
    const drafts = new Drafts();
    const items = stream.map((item) => (item.type ? item : { type: "delta", turn: 1, kind: "message", text: item }));
    const given = items.flatMap((item) => [...drafts.take(item)]);
    assert.equal(given.map((item) => (item.type === "delta" ? item.text : item.type)).join("|"), expected);
  }
});

test("a webhook is checked by its signature and its age", () => {
  const [secret, other] = ["a", "b"].map((letter) => `whsec_${btoa(letter.repeat(24))}`);
  const body = '{"type":"turn.ended","data":{"text":"é"}}';
  const signed = (time) => ({
    "webhook-id": "1",
    "webhook-timestamp": String(Math.floor(time / 1000)),
    "webhook-signature": new Webhook(secret).sign("1", new Date(time), body),
  });
  const headers = signed(Date.now());
  assert.deepEqual(verifyWebhook(secret, Buffer.from(body), headers), JSON.parse(body));
  assert.deepEqual(verifyWebhook(secret, body, new Headers(headers)), JSON.parse(body));
  for (const wrong of [[other, body, headers], [secret, `${body} `, headers], [secret, body, {}], [secret, body, signed(Date.now() - 600_000)]])
    assert.throws(() => verifyWebhook(...wrong), WebhookVerificationError);
});
