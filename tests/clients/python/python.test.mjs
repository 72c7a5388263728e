// The Python client as its users get it: a wheel, installed outside the checkout.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { Webhook } from "standardwebhooks";
import { RunningNode, withAgent, withNode } from "../../node/api/node.mjs";
import { inCheckout, program } from "../../node/commands/scene.mjs";

const folder = fs.mkdtempSync(join(tmpdir(), "roomhost-python-"));
after(() => fs.rmSync(folder, { recursive: true }));
const python = join(folder, "venv/bin/python");
const options = { cwd: folder, env: { HOME: folder }, encoding: "utf8" };
const debianPython = (...args) => execFileSync("/usr/bin/python3", ["-B", ...args], options);
const unittest = (name) => ["-B", inCheckout(`tests/clients/python/${name}.py`), "--verbose"];

test("the generated files are current, and a new field makes them stale", () => {
  const generator = inCheckout("clients/python/generator");
  const check = (file) => spawnSync("/usr/bin/python3", ["-B", generator, "--check", file], options);
  const description = join(dirname(program), "node/openapi.json");
  const current = check(description);
  assert.equal(current.status, 0, current.stderr);

  const changed = JSON.parse(fs.readFileSync(description, "utf8"));
  changed.components.schemas.Usage.properties.reasoning = { type: "integer" };
  fs.writeFileSync(join(folder, "changed.json"), JSON.stringify(changed));
  const stale = check("changed.json");
  assert.equal(stale.status, 1);
  assert.match(stale.stderr, /types\.py is stale/);
});

test("the wheel installs, with its types", () => {
  debianPython("-m", "flit_core.wheel", "--outdir", "dist", inCheckout("clients/python"));
  const wheel = join("dist", fs.readdirSync(join(folder, "dist"))[0]);
  debianPython("-m", "venv", "--without-pip", "--system-site-packages", "venv");
  debianPython("-m", "pip", "--python", python, "install", "--no-index", "--quiet", wheel);
  const installed = execFileSync(python, ["-c", "import roomhost; print(*roomhost.__path__)"], options).trim();
  assert(installed.startsWith(folder), installed);
  assert(fs.existsSync(join(installed, "py.typed")));
});

test("it checks what the Standard Webhooks library signs", () => {
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const body = JSON.stringify({ type: "message", data: { text: "grüße 🎉" } });
  const signed = (seconds) => {
    const time = Math.floor(Date.now() / 1000) + seconds;
    const signature = new Webhook(secret).sign("msg_1", new Date(time * 1000), body);
    return { "webhook-id": "msg_1", "webhook-timestamp": `${time}`, "webhook-signature": signature };
  };
  const input = JSON.stringify({ secret, body, fresh: signed(0), old: signed(-400), early: signed(400) });
  execFileSync(python, unittest("webhooks"), { ...options, input });
});

const config = withAgent({ recovery: "resume", approval: { ask: ["f/*"] } }, { checkpoints: true });
test(
  "both forms work with a node, also one that is killed in mid-turn",
  withNode(config, async (node, scene) => {
    Object.assign(scene.env, { NODE_URL: node.url, NODE_TOKEN: node.token, WORKSPACES: scene.path("workspaces") });
    // It runs outside the scene's folder, where a kill must leave no process.
    const running = scene.spawn("env", ["--chdir", folder, python, ...unittest("with_node")]);
    running.child.stderr.pipe(process.stderr);
    for await (const wish of createInterface(running.child.stdout)) {
      if (wish === "kill") await scene.node.kill();
      running.child.stdin.write("\n");
      if (wish === "start") await RunningNode.start(scene, { listen: new URL(node.url).host });
    }
    assert.equal((await running.ended()).status, 0);
  }),
);
