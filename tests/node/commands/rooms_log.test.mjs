// `roomhost rooms log` and `roomhost rooms steer`.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { RunningNode, atOnce, withAgent, withNode } from "../api/node.mjs";
import { assertExit, jsonLines } from "./scene.mjs";

const withRoom = (body) =>
  withNode(withAgent(), async (node, scene) => {
    Object.assign(scene.env, { ROOMHOST_URL: node.url, ROOMHOST_TOKEN: node.token });
    const { path } = await node.room("a");
    const rooms = async (...args) => {
      const { status, stdout, stderr } = await scene.run("rooms", ...args);
      assert.equal(status, 0, stderr);
      return stdout;
    };
    await body({ node, scene, path, rooms });
  });

test(
  "the log is readable, safe on a terminal, and can be narrowed",
  withRoom(async ({ node, scene, path, rooms }) => {
    await node.post(`${path}/turns`, { prompt: 'CALL echo {"n":2}' });
    await node.post(`${path}/turns`, { prompt: "\x1b[2Jone\n99  forged" });
    const text = await rooms("log", "a");
    assert.match(text, /^1 {2}\S+Z {2}turn 1 {2}turn\.queued {2}CALL echo/);
    assert.match(text, /tool\.started .* f\/echo {"n":2}\n.*tool\.ended .* ok /s);
    assert.match(text, /turn 2 {2}turn\.queued +\[2Jone\n {4}99 {2}forged\n/);
    assert.match(text, /turn 2 {2}turn\.ended {2}completed\n$/);
    assert(!text.includes("\x1b"));

    const { entries } = await node.get(`${path}/journal`);
    const json = async (...flags) => jsonLines(await rooms("log", "a", "--json", ...flags));
    assert.deepEqual(await json(), entries);
    assert.deepEqual(await json("--after", "3"), entries.slice(3));
    assert.deepEqual(await json("--turn", "2"), entries.filter(({ turn }) => turn === 2));
    assertExit(await scene.run("rooms", "log", "a", "--turn", "0"), 2, /--turn/);
    assertExit(await scene.run("rooms", "log", "b"), 1, /not_found/);

    await node.post(`${path}/reset`);
    assertExit(await scene.run("rooms", "log", "a"), 0, /entries before \d+ are no longer kept/);
  }),
);

test(
  "J1: following the log gives each entry once across a restart, and ends with the room",
  withRoom(async ({ node, scene, path }) => {
    await node.post(`${path}/turns`, { prompt: "before" });
    const log = scene.start("rooms", "log", "a", "--follow", "--json");
    await log.printed(/turn.ended.*before/);
    await node.post(`${path}/turns`, { prompt: "during" });
    await log.printed(/turn.ended.*during/);
    await node.stop();
    const next = await RunningNode.start(scene, { listen: new URL(node.url).host });
    await next.post(`${path}/turns`, { prompt: "after" });
    await log.printed(/turn.ended.*after/);
    const { entries } = await next.get(`${path}/journal`);
    await next.ok("DELETE", path);
    assertExit(await log.ended(), 1, /trying again[^]*not_found/);
    assert.deepEqual(jsonLines(log.stdout), entries);
  }),
);

test(
  "J4: steering reaches the running turn, and no other",
  withRoom(async ({ node, scene, path, rooms }) => {
    assertExit(await scene.run("rooms", "steer", "a", "early"), 1, /not_running/);
    const gate = scene.path("gate");
    const events = await node.get(`${path}/events`);
    await node.post(`${path}/turns`, { prompt: `SAY begun\nWAIT ${gate}\nSAY ended` }, atOnce);
    await node.post(`${path}/turns`, { prompt: "queued" }, atOnce);
    await events.find({ type: "turn.text" });
    assertExit(await scene.run("rooms", "steer", "a", "wrong", "--turn", "2"), 1, /not_running/);
    assert.equal(await rooms("steer", "a", "go left"), "");
    fs.writeFileSync(gate, "");
    await events.find({ type: "turn.ended", turn: 2 });
    const steers = (await rooms("log", "a")).match(/turn \d+ {2}turn\.steered.*/g);
    assert.deepEqual(steers, ["turn 1  turn.steered  go left"]);
  }),
);
