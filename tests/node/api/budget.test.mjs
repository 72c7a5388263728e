// A room's budget and the sums of usage, through the real program.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertExit } from "../commands/scene.mjs";
import { agent, inputsBy, provider, usageOf } from "./budget.mjs";
import { RunningNode, asStream, assertRefused, atOnce, withNode } from "./node.mjs";

test(
  "S4: a room's budget holds across a kill and a reset, and the sums outlive the room",
  withNode({ agent }, async (first, scene) => {
    const put = (roomTokens, customer) => scene.node.room("a", { budget: { roomTokens }, labels: { customer } });
    const room = await put(1101, "acme");
    const turns = `${room.path}/turns`;
    const counted = { input: 1000, output: 100, cacheRead: 0, cacheWrite: 0, cost: 0.002 };
    assert.deepEqual((await first.post(turns, { prompt: "USAGE 1000 100" })).usage, counted);
    assert.deepEqual(await usageOf(first, room), counted);

    const between = new Date().toISOString();
    await (await first.post(turns, { prompt: "SAY begun\nHOLD" }, asStream)).find({ type: "turn.text" });
    await first.kill();
    const node = await RunningNode.start(scene);
    const standing = await usageOf(node, room);
    assert(standing.estimated && standing.input > counted.input, JSON.stringify(standing));

    const relayed = provider.requests.length;
    const ask = (options) => node.ask("POST", turns, { body: { prompt: "USAGE 7 0" }, ...options });
    for (const options of [{}, asStream, atOnce]) assertRefused(await ask(options), 402, "budget_exceeded", /roomTokens/);
    await node.post(`${room.path}/reset`);
    Object.assign(scene.env, { ROOMHOST_URL: node.url, ROOMHOST_TOKEN: node.token });
    assertExit(await scene.run("rooms", "prompt", "a", "more"), 1, /^roomhost: budget_exceeded/);
    assert.equal(provider.requests.length, relayed);
    assert.deepEqual(await usageOf(node, room), standing);

    // The same generation meets the budget again, and goes on once that is raised again.
    await put(standing.input + standing.output + 7, "globex");
    assert.equal((await ask()).body.status, "completed");
    assertRefused(await ask(), 402, "budget_exceeded");
    const { generation } = await node.get(room.path);
    await put(1e9, "initech");
    assert.equal((await ask()).body.status, "completed");
    const status = await node.get(room.path);
    assert.deepEqual([status.generation, status.budget], [generation, { roomTokens: 1e9 }]);
    assert.equal(await node.metric('roomhost_model_tokens_total{kind="input"}'), 14);

    await node.ok("DELETE", room.path);
    assert.equal((await usageOf(node, await put(1, "acme"))).input, 0);
    const all = standing.input + 14;
    assert.deepEqual(await inputsBy(node, "customer"), [["acme", standing.input], ["globex", 7], ["initech", 7]]);
    assert.deepEqual(await inputsBy(node, "model"), [["scripted", all]]);
    assert.deepEqual(await inputsBy(node, `room&since=${between}`), [["a", all - counted.input]]);
    assert.deepEqual(await node.get(`/v1/usage?groupBy=plan&until=${between}`), { groups: [{ key: null, usage: counted }] });

    const printed = async (...args) => (await scene.run("rooms", "usage", ...args)).stdout;
    assert.match(await printed("--by", "customer"), /^CUSTOMER +INPUT .*\nacme .* estimated\nglobex +7 +0 +0 +0 +\$0\.0000\n/);
    assert.match(await printed("--until", between), /\n\(all\) +1000 +100 +0 +0 +\$0\.0020\n$/);
    assert.match(await printed("a"), /^ROOM .*\na +0 /);
    assert.deepEqual(JSON.parse(await printed("--by", "day", "--json")), await node.get("/v1/usage?groupBy=day"));
  }),
);
