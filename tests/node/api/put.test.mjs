// Creating a room only if it is new, and editing a spec whose secrets are masked.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertExit } from "../commands/scene.mjs";
import { withNode } from "./node.mjs";
import { assertCreatedOnce, assertSecretsKept } from "./put.mjs";

test(
  "of several requests to create one room, one does",
  withNode({}, (node) => assertCreatedOnce([node])),
);

test(
  "a spec that was read back can be corrected without its secrets",
  withNode({}, (node) => assertSecretsKept([node])),
);

test(
  "rooms put has a flag for each",
  withNode({}, async (node, scene) => {
    const rooms = (...args) => scene.run("rooms", ...args, "--url", node.url, "--state", scene.path("state"));
    const spec = { workspace: "w", mcpServers: { s: { command: "x", env: { KEY: "secret" } } } };
    assertExit(await rooms("put", "a", JSON.stringify(spec), "--if-new"), 0, /^$/);
    assertExit(await rooms("put", "a", "--workspace", "other", "--if-new"), 1, /already_exists/);
    const edited = (await rooms("show", "a", "--spec")).stdout.replace('"x"', '"y"');
    assertExit(await rooms("put", "a", edited, "--keep-secrets"), 0, /^$/);
    assert.equal((await node.get("/v1/rooms/a/spec")).mcpServers.s.command, "y");
  }),
);
