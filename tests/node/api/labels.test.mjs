// Finding rooms by their labels, and what the usage routes refuse.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertExit } from "../commands/scene.mjs";
import { RunningNode, assertRefused, withNode } from "./node.mjs";

const odd = "a:b & c+d é";
const idsOf = (rooms) => rooms.map(({ id }) => id);

async function roomsAreFoundByLabels(first, scene) {
  await first.room("a", { labels: { customer: "acme", tier: "1" } });
  await first.room("b", { labels: { customer: odd } });
  // More than one step of a search.
  await Promise.all(Array.from({ length: 130 }, (_, i) => first.room(`m${i}`)));
  await first.room("y", { labels: { customer: "acme2", tier: "1" } });
  await first.room("z", { labels: { customer: "acme", tier: "" } });
  await first.stop();
  const node = await RunningNode.start(scene);

  const found = async (query) => {
    const { body, headers } = await node.ask("GET", `/v1/rooms?${query}`);
    assert.equal(headers["roomhost-ignored"], undefined);
    return [idsOf(body.rooms), body.next];
  };
  assert.deepEqual(await found("label=customer:acme"), [["a", "z"], null]);
  assert.deepEqual(await found("label=customer:acme&limit=1"), [["a"], "a"]);
  assert.deepEqual(await found("label=customer:acme&limit=1&cursor=a"), [["z"], null]);
  assert.deepEqual(await found("label=tier:1&label=customer:acme"), [["a"], null]);
  assert.deepEqual(await found("label=customer:acme&label=customer:acme2"), [[], null]);
  assert.deepEqual(await found("label=tier:"), [["z"], null]);
  assert.deepEqual(await found("label=from:config&limit=2"), [["m0", "m1"], "m1"]);
  assert.deepEqual(await found(new URLSearchParams({ label: `customer:${odd}` })), [["b"], null]);
  assert.deepEqual((await node.get("/v1/rooms?limit=1")).rooms[0].labels, { customer: "acme", tier: "1" });
  assert.deepEqual((await node.get("/v1/rooms/b")).labels, { customer: odd });
  await node.room("a", { labels: { customer: "globex" } });
  assert.deepEqual(await found("label=customer:acme"), [["z"], null]);
  for (const label of ["", "customer", ":acme", "a%20b:c"])
    assertRefused(await node.ask("GET", `/v1/rooms?label=${label}`), 400, "invalid_request", /customer:acme/);
}

async function theCommandLineFindsThemToo(node, scene) {
  Object.assign(scene.env, { ROOMHOST_URL: node.url, ROOMHOST_TOKEN: node.token });
  const listed = async (...flags) => idsOf(JSON.parse((await scene.run("rooms", "list", "--json", ...flags)).stdout));
  assert.deepEqual(await listed("--label", `customer:${odd}`), ["b"]);
  assert.deepEqual(await listed("--label", "tier:1", "--label", "customer:acme2"), ["y"]);
  assertExit(await scene.run("rooms", "list", "--label", "acme"), 2, /a colon/);
  assertExit(await scene.run("rooms", "usage", "--since", "today"), 2, /since must be a date/);
  assertExit(await scene.run("rooms", "usage", "a", "--by", "day"), 2, /excludes/);
  assertExit(await scene.run("rooms", "usage", "nobody"), 1, /not_found/);
}

async function usageIsAskedForRightly(node) {
  const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 };
  const room = await node.room("quiet");
  assert.deepEqual(await node.get(`${room.path}/usage`, room), { usage });
  assert.equal((await node.get(room.path)).generation, 0);
  for (const path of ["/v1/usage", "/v1/rooms/a/usage"]) assertRefused(await node.ask("GET", path, room), 403, "forbidden");
  assert.deepEqual(await node.get("/v1/usage"), { groups: [{ key: null, usage }] });
  assert.deepEqual(await node.get("/v1/usage?groupBy=customer&since=&until="), { groups: [] });
  for (const [query, cause] of [
    ["since=1700000000", /^since must be a date/],
    ["until=2026-02-30", /^until must be a date/],
    ["since=2026-01-01T00:00:00+02:00", /%2B/],
    ["since=2026-02-01&until=2026-01-01", /later than until/],
    ["groupBy=a/b", /^groupBy must be/],
    ["groupby=room", /does not take query.groupby/],
  ])
    assertRefused(await node.ask("GET", `/v1/usage?${query}`), 400, "invalid_request", cause);
}

test("rooms have labels and usage", (t) =>
  withNode({ labels: { from: "config" } }, async (_, scene) => {
    for (const step of [roomsAreFoundByLabels, theCommandLineFindsThemToo, usageIsAskedForRightly])
      await t.test(step.name, () => step(scene.node, scene));
  })());
