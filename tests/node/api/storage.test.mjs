// A disk that fills, a state folder that goes, and what a restart remembers of failures.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { test } from "node:test";
import { RunningNode, assertRefused, withAgent, withNode } from "./node.mjs";
import { becomesStored, failedRoom, turnOnFullStore } from "./storage.mjs";

/** Writes past that size fail, as they do on a full disk. */
const limitFiles = (node, bytes) => execFileSync("prlimit", [`--pid=${node.pid}`, `--fsize=${bytes}:`]);

test(
  "L10: a turn that ends on a full disk has one outcome, which is stored when there is space",
  withNode(withAgent(), async (first, scene) => {
    const room = await first.room("a");
    const { turn, outcome } = await turnOnFullStore(first, room, () => limitFiles(first, 1));
    limitFiles(first, "unlimited");
    await becomesStored(first, turn);
    await first.kill();
    const { endedAt, ...stored } = await (await RunningNode.start(scene)).get(turn);
    assert.deepEqual(stored, outcome);
    assert(endedAt >= outcome.startedAt);
  }),
);

test(
  "L10: an outcome is tried once more when the node stops, and its loss is logged",
  withNode(withAgent(), async (node) => {
    await turnOnFullStore(node, await node.room("a"), () => limitFiles(node, 1));
    await node.stop();
    assert.match(node.running.stderr, /could not be stored.*turns: 1/);
  }),
);

test(
  "a node whose state folder is deleted stores nothing and is not ready, even if it is made again",
  withNode({}, async (node, scene) => {
    const { path } = await node.room("a");
    fs.rmSync(scene.path("state"), { recursive: true });
    for (let round = 0; round < 2; round++) {
      assertRefused(await node.ask("GET", "/readyz"), 503, "storage_failed", /node\.db/);
      for (const target of [path, "/v1/rooms/b"])
        assertRefused(await node.ask("PUT", target, { body: { workspace: "w" } }), 500, "storage_failed");
      for (const action of ["token", "start"])
        assertRefused(await node.ask("POST", `${path}/${action}`), 500, "storage_failed");
      fs.mkdirSync(scene.path("state"), { recursive: true, mode: 0o700 });
      for (const file of ["node.db", "node.db-wal"]) fs.writeFileSync(scene.path(`state/${file}`), "");
    }
    assertRefused(await node.ask("GET", "/v1/rooms/b"), 404, "not_found");
    await node.get("/healthz");
  }),
);

test(
  "a room's last error survives a kill, until the room starts",
  withNode({}, async (first, scene) => {
    const { path, lastError, mend } = await failedRoom(first, "a");
    await first.kill();
    const second = await RunningNode.start(scene);
    assert.deepEqual((await second.get("/v1/rooms")).rooms[0].lastError, lastError);
    mend();
    assert.equal((await second.post(`${path}/start`)).lastError, null);
    await second.stop();
    assert.equal((await (await RunningNode.start(scene)).get(path)).lastError, null);
  }),
);

test(
  "a room whose workspace is outside a new workspaceRoot says so before it is started",
  withNode({}, async (first, scene) => {
    const { path } = await first.room("a");
    assert.equal((await first.get("/v1/node")).workspaceRoot, null);
    await first.stop();
    scene.configure({ workspaceRoot: scene.path("elsewhere") });
    const node = await RunningNode.start(scene);
    assert.match((await node.get(path)).lastError.detail, /not inside workspaceRoot/);
    assert.equal((await node.get("/v1/rooms")).rooms[0].lastError.code, "invalid_config");
    fs.mkdirSync(scene.path("workspaces"));
    fs.symlinkSync(scene.path("workspaces"), scene.path("link"));
    await node.reload({ workspaceRoot: scene.path("link") });
    assert.equal((await node.get("/v1/node")).workspaceRoot, scene.path("link"));
    assert.equal((await node.get(path)).lastError, null);
  }),
);
