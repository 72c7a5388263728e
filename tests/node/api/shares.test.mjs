// What many clients, or one greedy room, leave for the others.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../commands/scene.mjs";
import { assertRefused, eventually, textOf, withNode, withServer } from "./node.mjs";

/** Opens a connection with the room's token, and sends all of a request but its last byte. */
async function stalledUpload(node, { path, token }, bytes) {
  const socket = await node.socket();
  const head = node.head(`POST ${path}/tools/f__say`, `Content-Length: ${bytes}`);
  socket.write(head.replace(node.token, token) + " ".repeat(bytes - 1));
  return socket;
}

test(
  "a room's stalled uploads leave room for the bodies of others",
  withNode(withServer({ node: { maxBodyBytes: 100_000 } }), async (node) => {
    const [greedy, other] = [await node.room("greedy"), await node.room("other")];
    const uploads = [];
    for (let i = 0; i < 24; i++) uploads.push(await stalledUpload(node, greedy, 100_000));
    const refused = () => uploads.filter(({ received }) => /^HTTP\/1.1 429[^]*share/.test(received));
    await until(
      () => "the greedy room to be refused",
      () => refused().length >= 10,
    );
    const text = "x".repeat(99_000);
    for (const token of [other.token, node.token])
      assert.equal(textOf(await node.post(`${other.path}/tools/f__say`, { text }, { token })), text);
    for (const socket of uploads) socket.destroy();
  }),
);

test(
  "a room's streams leave connections for others, and for the admin to stop it",
  withNode({ node: { maxConnections: 32 } }, async (node) => {
    const [greedy, other] = [await node.room("greedy"), await node.room("other")];
    let answer;
    do answer = await node.ask("GET", `${greedy.path}/events`, { token: greedy.token });
    while (answer.stream);
    assertRefused(answer, 429, "at_capacity", /its share.*node\.maxConnections is 32/);
    await node.get(`${other.path}/events`, { token: other.token });
    const { token } = await node.post(`${greedy.path}/token`);
    await eventually("a place", async () => (await node.ask("GET", greedy.path, { token })).status === 200);
  }),
);

test(
  "A5: many streams that replay and follow at once each get every event, in order",
  withNode(withServer(), async (node) => {
    const { path } = await node.room("a");
    const calls = (count) =>
      Promise.all(Array.from({ length: count }, () => node.post(`${path}/tools/f__echo`)));
    await calls(50);
    const headers = { "last-event-id": "0" };
    const open = (target) => Promise.all(Array.from({ length: 30 }, () => node.get(target, { headers })));
    const sources = [await open(`${path}/events`), await open("/v1/events")];
    await calls(50);
    await node.post(`${path}/retire`);
    for (const [first, ...others] of sources) {
      for (const stream of [first, ...others]) await stream.find({ type: "room.state", state: "idle" });
      assert.equal(first.events.filter(({ type }) => type === "call.ended").length, 100);
      assert(first.ids.every((id, i) => id === first.ids[0] + i));
      for (const stream of others) assert.deepEqual([stream.events, stream.ids], [first.events, first.ids]);
    }
  }),
);

test(
  "A2: a frame that other streams were sent is not replayed once tool names are off",
  withNode(withServer(), async (node) => {
    const { path } = await node.room("a");
    const early = [await node.get(`${path}/events`), await node.get(`${path}/events`)];
    await node.post(`${path}/tools/f__echo`);
    for (const stream of early) await stream.find({ type: "call.ended", tool: "f__echo" });
    await node.room("a", { activity: { toolNames: false } });
    const late = await node.get(`${path}/events`, { headers: { "last-event-id": "0" } });
    await late.find({ type: "call.ended" });
    assert.doesNotMatch(JSON.stringify(late.events), /f__echo/);
  }),
);
