// Journal entries that go out as webhooks.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Scene, assertExit } from "../commands/scene.mjs";
import { say, shellAgent } from "../files/workspace.mjs";
import { wholeJournal } from "./journal.mjs";
import { RunningNode, atOnce, eventually } from "./node.mjs";
import { Receiver, newSecret } from "./receiver.mjs";

const configWith = (webhooks, more) => ({ agent: shellAgent, node: { webhooks, ...more } });
const pending = (node, receiver, count) =>
  eventually(`${count} pending`, async () => (await node.metric(`roomhost_webhooks_pending{receiver="${receiver}"}`)) === count);

const withReceivers = (body) =>
  Scene.play(async (scene) => {
    const start = (...config) => {
      if (config.length > 0) scene.configure(configWith(...config));
      return RunningNode.start(scene, { flags: ["--drain", "0"] });
    };
    await body(start, await Receiver.start(), await Receiver.start());
    await scene.node.stop();
  });

test(
  "I2: each receiver gets its types in order, signed, and a new one starts from now",
  withReceivers(async (start, all, ends) => {
    ends.answer = () => 200;
    const node = await start([all.entry()]);
    const room = await node.room("a", { labels: { team: "é" } });
    await say(node, room, "one é");
    await all.takes(4);
    all.secret = newSecret();
    await node.reload(configWith([ends.entry("turn.ended"), all.entry()]));
    await say(node, room, "two");
    const entries = (await wholeJournal(node, room.path)).map((entry) => ({ ...entry, room: "a", labels: { team: "é" } }));
    assert.deepEqual(await all.takes(entries.length), entries);
    assert.deepEqual(await ends.takes(1), [entries.at(-1)]);

    await node.reload(configWith([ends.entry("turn.ended")]));
    await say(node, room, "three");
    await ends.takes(2);
    assert.equal(all.attempts.length, entries.length);
  }),
);

test(
  "I2: a dead receiver holds up nobody, and later gets all under the same ids, though the node was killed",
  withReceivers(async (start, dead, live) => {
    const failures = [500, 307, undefined];
    dead.answer = () => failures.shift();
    let node = await start([dead.entry("turn.ended"), live.entry("turn.ended")], { turnsKept: 1 });
    const room = await node.room("a");
    const words = ["1", "2", "3", "4"];
    for (const word of words) await say(node, room, word);
    await live.takes(4);
    await dead.tried(3);
    await pending(node, 0, 4);
    await pending(node, 1, 0);
    assert.equal(await node.metric('roomhost_webhook_attempts_total{receiver="0",result="failed"}'), 2);
    assert.equal(await node.metric('roomhost_webhook_attempts_total{receiver="1",result="delivered"}'), 4);
    assert.match(node.running.stderr, /room=a .*node.webhooks\[0\]: entry 4 was not delivered: the receiver answered 500/);
    assert.doesNotMatch(node.running.stderr + (await node.get("/metrics")), /hush|whsec/);
    await node.kill();

    dead.answer = () => 204;
    node = await start();
    assert.deepEqual((await dead.takes(4)).map(({ text }) => text), words);
    assert.equal(new Set(dead.attempts.slice(0, 4).map(({ id }) => id)).size, 1);
    assert.equal((await node.get(room.path)).state, "idle");
    assert.equal(live.attempts.length, 4);
  }),
);

test(
  "I2: after a reset or a deletion an entry goes out without its content, and one room's trouble is its own",
  withReceivers(async (start, receiver) => {
    receiver.answer = ({ data }) => (data.room === "a" ? 400 : 204);
    const node = await start([receiver.entry("turn.ended")]);
    const room = await node.room("a", { labels: { n: "1" } });
    await say(node, room, "private");
    await node.post(`${room.path}/reset`);
    await say(node, room, "private");
    await node.ok("DELETE", room.path);
    await say(node, await node.room("a"), "new");
    await say(node, await node.room("b"), "other");
    await receiver.takes(1);
    const refused = receiver.attempts.length;
    await receiver.tried(refused + 1);
    receiver.answer = () => 204;
    const shown = (await receiver.takes(4)).map(({ room, turn, status, text, erased, labels }) => [room, turn, status, text, erased, labels.n]);
    assert.deepEqual(shown, [
      ["b", 1, "completed", "other", undefined, undefined],
      ["a", 1, "completed", undefined, true, "1"],
      ["a", 2, "completed", undefined, true, "1"],
      ["a", 1, "completed", "new", undefined, undefined],
    ]);
  }),
);

test(
  "I2: the end of a turn goes out, though a stop, a kill or a deletion cut it short",
  withReceivers(async (start, receiver) => {
    const ends = [(node) => node.stop(), (node) => node.kill(), (node) => node.ok("DELETE", "/v1/rooms/a")];
    for (const [i, end] of ends.entries()) {
      const node = await start([receiver.entry("turn.started", "turn.ended")]);
      await node.post(`${(await node.room("a")).path}/turns`, { prompt: "exec tail -f /dev/null" }, atOnce);
      await receiver.takes(2 * i + 1);
      await end(node);
    }
    const shown = (await receiver.takes(6)).map(({ turn, status }) => [turn, status]);
    assert.deepEqual(shown, [[1, undefined], [1, "cancelled"], [2, undefined], [2, "failed"], [3, undefined], [3, "cancelled"]]);
  }),
);

test(
  "I2: an entry that still fails after a day is given up and counted, and the next goes on",
  withReceivers(async (start, receiver) => {
    receiver.answer = () => 503;
    let node = await start([receiver.entry("turn.ended")]);
    const room = await node.room("a");
    for (const word of ["poison", "fine"]) await say(node, room, word);
    await node.stop();
    const age = "UPDATE deliveries SET queued_at = queued_at - 86400000";
    const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], isolation_level=None).execute(sys.argv[2])";
    assertExit(await node.scene.spawn("/usr/bin/python3", ["-c", script, node.scene.path("state/node.db"), age]).ended(), 0, /^$/);
    receiver.answer = ({ data }) => (data.text === "fine" ? 204 : 503);
    node = await start();
    assert.equal((await receiver.takes(1))[0].text, "fine");
    assert.equal(await node.metric("roomhost_webhooks_given_up_total"), 1);
    await node.logged(/error +room=a .*entry 4 was not delivered: the receiver answered 503; it is given up/);
  }),
);

test(
  "a webhook's config is checked, and no secret is quoted",
  Scene.play(async (scene) => {
    const good = { url: "https://example.com/hush", secret: newSecret() };
    const check = (webhooks) => (scene.configure({ node: { webhooks } }), scene.run("check"));
    for (const [webhooks, line] of [
      [good, /node.webhooks: must be an array/],
      [[{ ...good, url: undefined }], /webhooks\[0\].url: must start with http/],
      [[{ ...good, secret: undefined }], /webhooks\[0\].secret: must be whsec_/],
      [[{ ...good, secret: "whsec_hush!" }], /webhooks\[0\].secret: must be whsec_/],
      [[{ ...good, types: ["turn.end"] }], /webhooks\[0\].types\[0\]: .*turn.ended/],
      [[{ ...good, types: [] }], /types: must not be empty/],
      [[{ ...good, events: [] }], /webhooks\[0\].events/],
      [[good, good], /webhooks\[1\].url: is that of an earlier receiver/],
      [Array(33).fill(good), /at most 32/],
    ]) {
      const refused = await check(webhooks);
      assertExit(refused, 2, line);
      assert.doesNotMatch(refused.stderr, /hush/);
    }
    scene.env.HOOK = `${good.secret}\n`;
    assertExit(await check([{ ...good, secret: "${HOOK}" }]), 0, /^$/);
    assertExit(await check([{ ...good, secret: "whsec_aHVzaA==" }]), 0, /at least 24 random bytes/);
  }),
);
