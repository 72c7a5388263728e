// The program as a client of servers that bend the protocol.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Scene, assertExit, inCheckout } from "./scene.mjs";

const scenario = (name, body) => test(name, Scene.play(body));
const script = inCheckout("tests/peers/quirky-server.mjs");

/** Runs `body` with the URL that a server prints. */
async function serving(scene, args, body) {
  const server = scene.spawn("node", args);
  await server.printed(/\n/);
  const outcome = await body(server.stdout.trim());
  server.child.kill("SIGKILL");
  await server.ended();
  return outcome;
}

/** Calls the tool of a server with those flags. */
function callQuirky(scene, flags, { args = {}, limits } = {}) {
  const command = [script, "--journal", scene.path("s.journal"), ...flags.split(" ")];
  const call = (s) => {
    scene.configure({ mcpServers: { s }, limits });
    return scene.run("call", "s__hello", JSON.stringify(args));
  };
  if (!flags.includes("--http")) return call({ command: "node", args: command });
  return serving(scene, command, (url) => call({ url }));
}

const working = {
  "an id that comes back in quotes": ["", "--http json", "--http events"].map((transport) =>
    `--quoted-ids ${transport}`.trim(),
  ),
  "a refusal of initialize that names an older revision": [
    "--revision 2024-11-05",
    "--revision 2025-06-18 --refusal modern",
    "--revision 2025-03-26 --refusal message",
    "--revision 2025-03-26 --http json",
    "--revision 2025-06-18 --http json --refusal no-id --coding gzip",
  ],
  "compression that was not asked for": ["gzip", "deflate", "raw-deflate"].flatMap((coding) => [
    `--http json --coding ${coding}`,
    `--http events --coding ${coding}`,
  ]),
};

for (const [quirk, variants] of Object.entries(working))
  scenario(`a server works in spite of ${quirk}`, async (scene) => {
    for (const flags of variants) {
      const { stdout, stderr } = await callQuirky(scene, flags);
      assert.equal(stdout, "hello\n", `${flags}: ${stderr}`);
    }
  });

scenario("a server that speaks no revision of ours fails with what it said", async (scene) => {
  const outcome = await callQuirky(scene, "--revision 2020-01-01 --refusal message");
  assert.match(outcome.stderr, /answered initialize with error -32602: Supported: 2020-01-01/);
});

scenario("[T8] a result's limit holds however it travels", async (scene) => {
  const more = { args: { bytes: 5 << 20 }, limits: { resultBytes: 1 << 20 } };
  for (const flags of ["--http json --coding gzip", "--http events --coding gzip", "--quoted-ids"])
    assertExit(await callQuirky(scene, flags, more), 1, /too large.*resultBytes/);
});

scenario("a compression that cannot be read is named", async (scene) => {
  const { stderr } = await callQuirky(scene, "--http json --coding br");
  assert.match(stderr, /a body in "br".*only gzip and deflate/);
});

for (const status of [301, 308])
  scenario(`a server that has moved with ${status} is asked at its old URL once`, async (scene) => {
    const { stdout, stderr } = await callQuirky(scene, `--http json --moved ${status}`);
    assert.equal(stdout, "hello\n", stderr);
    assert.equal(scene.saw("s", "POST").filter((path) => path === "/mcp").length, 1);
  });

scenario("a redirect that may follow a POST's effect is not followed", async (scene) => {
  const { stderr } = await callQuirky(scene, "--http json --moved 302");
  assert.match(stderr, /HTTP 302; such a redirect is not followed/);
  assert(!scene.saw("s", "POST").includes("/mcp/"));
});

scenario("the reference server works over HTTP+SSE with no type", (scene) =>
  serving(scene, [inCheckout("tests/peers/everything.mjs"), "sse"], async (origin) => {
    scene.configure({ mcpServers: { s: { url: `${origin}/sse` } } });
    const { stdout, stderr } = await scene.run("call", "s__echo", '{"message":"old"}');
    assert.equal(stdout, "Echo: old\n", stderr);
  }),
);
