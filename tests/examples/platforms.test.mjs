// The examples that have a node, run as their readers run them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Scene, inCheckout } from "../node/commands/scene.mjs";

const example = (name, expected) =>
  Scene.play(async (scene) => {
    scene.env.TMPDIR = scene.root;
    const running = scene.spawn("node", [inCheckout(`examples/${name}`)]);
    const { status, stdout, stderr } = await running.ended();
    assert.equal(status, 0, stdout + stderr);
    for (const line of expected) assert.match(stdout, line);
  });

test(
  "R4 R5 A2: each chat has the platform's tools and its own credentials",
  example("band/main.mjs", [
    /^#design <agent> TOOLS: mcp__tracker_whoami, send_message$/m,
    /^#sales <agent> TOOLS: send_message$/m,
    /^#sales <agent> Hello, sales$/m,
    /^#sales <status> using a tool…$/m,
    /of #design, with its key number 1$[^]*of #design, with its key number 2$/m,
    /^#prank <agent> reserved_name: /m,
  ]),
);

test(
  "C6 C7 T11: the daemon's agents have an identity and a browser",
  example("paseo/main.mjs", [
    /^a1: RESULT: the daemon knows you as a1$/m,
    /^a1: RESULT: a1 in shop$/m,
    /^refused: identity_mismatch: /m,
    /^refused: browser_no_host: /m,
    /^browser: Opening a sign-in page for a1: https:\/\/tracker.example\/authorize$/m,
  ]),
);

test("J7: the demo's card is charged once", example("demo/kill.mjs", [/^Every claim held/m]));
