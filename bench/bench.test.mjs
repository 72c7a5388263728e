// Shows that the benchmark works. It judges no time.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { answer } from "./servers/echo.mjs";
import { inCheckout, runPlan } from "./stage.mjs";

const bench = (...args) =>
  spawnSync(process.execPath, [inCheckout("bench/run.mjs"), ...args], { encoding: "utf8" });

test("each part runs and gives its figures", () => {
  const parts = "agents kinds callers neighbour streams start idle live growth journal sealed checkpoints endurance".split(" ");
  // supergateway does not run on an older Node.
  if (parseInt(process.versions.node) >= 20) parts.push("gateways");
  // Nor does Valgrind run a program that has the sanitizers.
  if (process.env.ROOMHOST_SANITIZED !== "1") parts.push("instructions", "tracing");
  const { status, stdout, stderr } = bench("--smoke", ...parts);
  assert.equal(status, 0, stderr);
  assert.deepEqual(stdout.match(/(?<=\.\/dev bench )\w+/g), parts);
  assert.doesNotMatch(stdout, /undefined/);
  assert.match(stdout, /leaves OpenCode out/);
});

test("an unknown part is refused, and so is writing down a short run", () => {
  assert.match(bench("everything").stderr, /no part "everything"/);
  assert.equal(bench("--quick", "--write").status, 2);
});

test("the load generator takes only the right answer", async () => {
  let distort;
  const server = createServer(async (request, response) =>
    response.end(distort(answer(await json(request)))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const sessions = [{ path: "/", headers: {} }];
  const load = (change) => {
    distort = change;
    const { port } = server.address();
    return runPlan("bench-load", { port, sessions, tool: "echo", calls: 3, times: 2 });
  };
  try {
    assert.equal((await load((text) => text)).calls, 3);
    for (const [from, to] of [
      ['"id":3', '"id":2'],
      ["000000000003", "000000000002"],
      [/size\.\\n"/, 'size!\\n"'],
      ['"content"', '"isError":true,"content"'],
    ])
      await assert.rejects(
        load((text) => text.replace(from, to)),
        /wrong answer/,
      );
  } finally {
    server.close();
  }
});
