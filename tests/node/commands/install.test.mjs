// `./dev` makes a real install before any test runs. Here npm and Node are stand-ins, which can fail.
import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { test } from "node:test";
import { Scene, assertExit, inCheckout, until } from "./scene.mjs";

/** Each step runs its shell line from `steps`. The program that they make is a copy of `cat`. */
function standIn(scene, steps) {
  const { npm = ":", prepare = "cp /bin/cat omp", check = "test -x omp" } = steps ?? {};
  const script = (name, text) =>
    fs.writeFileSync(scene.path(`bin/${name}`), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  fs.mkdirSync(scene.path("bin"), { recursive: true });
  script("npm", npm);
  script("node", `case $1 in prepare.mjs) ${prepare};; check.mjs) ${check};; esac`);
}

const scenario = (name, body) =>
  test(
    name,
    Scene.play((scene) => {
      delete scene.env.XDG_DATA_HOME;
      scene.env.PATH = `${scene.path("bin")}:/usr/bin:/bin`;
      standIn(scene);
      return body(scene, scene.path("home/.local/share/roomhost"));
    }),
  );

const installsIn = (prefix) => fs.readdirSync(prefix).filter((name) => name.startsWith(".omp-install"));
const makeOld = (prefix) => fs.appendFileSync(`${prefix}/omp/prepare.mjs`, "// older");

test(
  "the real install is up to date, and its check fails without the addon",
  Scene.play(async (scene) => {
    const real = inCheckout("build/data/roomhost/omp");
    assert.match((await scene.run("install", "omp")).stdout, /^up to date: /);
    for (const name of ["omp", "package.json", "check.mjs"])
      fs.copyFileSync(`${real}/${name}`, `${scene.workspace}/${name}`);
    assertExit(await scene.shell("node check.mjs"), 1, /omp does not run: [^]*pi_natives/);
  }),
);

test("it installs the versions that the checkout tests as the plain form", () => {
  const { dependencies } = JSON.parse(fs.readFileSync(inCheckout("agents/omp/install/package.json")));
  const { packages } = JSON.parse(fs.readFileSync(inCheckout("package-lock.json")));
  for (const [name, version] of Object.entries(dependencies))
    assert.equal(version, packages[`node_modules/${name}`].version);
});

scenario("it shows its steps, does nothing the second time, and mends a damaged install", async (scene, prefix) => {
  const first = await scene.run("install", "omp");
  assertExit(first, 0, /^\[1\/3\] downloading OMP and Bun.*\n\[2\/3\] .*\n\[3\/3\] .*\n$/);
  assert.equal(first.stdout, `installed ${prefix}/omp/omp\n`);
  assertExit(await scene.run("install", "omp"), 0, /^$/);

  fs.rmSync(`${prefix}/omp/omp`);
  assertExit(await scene.run("install", "omp"), 0, /\[3\/3\]/);
  assert(fs.existsSync(`${prefix}/omp/omp`));
  assert.equal(installsIn(prefix).length, 1);
});

scenario("N8: a step that fails or is interrupted leaves the old install whole", async (scene, prefix) => {
  await scene.run("install", "omp");
  makeOld(prefix);
  const state = () => [fs.readlinkSync(`${prefix}/omp`), fs.readdirSync(prefix), fs.readdirSync(`${prefix}/omp`)];
  const before = state();
  for (const step of ["npm", "prepare", "check"]) {
    standIn(scene, { [step]: "echo no luck; exit 7" });
    const failed = await scene.run("install", "omp");
    assertExit(failed, 1, /no luck\nroomhost: agent_failed: .* status 7; nothing was changed\n$/);
    assert.deepEqual([failed.stdout, state()], ["", before]);
  }

  standIn(scene, { npm: "sleep 600 & echo waiting; wait" });
  const slow = scene.start("install", "omp");
  await until(() => "npm to start", () => slow.stderr.includes("waiting"));
  assertExit(await scene.run("install", "omp"), 1, /another install is running/);
  slow.child.kill("SIGINT");
  assertExit(await slow.ended(), 1, /cancelled: interrupted; nothing was changed/);
  assert.deepEqual(state(), before);
});

scenario("N8: an old install stays for as long as a room runs it", async (scene, prefix) => {
  await scene.run("install", "omp");
  const agent = scene.spawn(`${prefix}/omp/omp`, []);
  await once(agent.child, "spawn");
  makeOld(prefix);
  assertExit(await scene.run("install", "omp"), 0, /\[3\/3\]/);
  assert.equal(installsIn(prefix).length, 2);
  agent.child.stdin.end();
  await agent.ended();
  await scene.run("install", "omp");
  assert.deepEqual(installsIn(prefix), [fs.readlinkSync(`${prefix}/omp`)]);
});

scenario("N8: so does an agent that is a script, and Claude's terms are named first", async (scene, prefix) => {
  standIn(scene, { prepare: "echo 'echo up; read line' >claude-agent-acp", check: ":" });
  assert.match((await scene.run("install", "claude")).stdout, /^Claude Code .* Anthropic's own terms.*\ninstalled /);
  const script = fs.realpathSync(`${prefix}/claude/claude-agent-acp`);
  const agent = scene.spawn("sh", [script]);
  await agent.printed(/up/);
  fs.appendFileSync(`${prefix}/claude/prepare.mjs`, "// older");
  assertExit(await scene.run("install", "claude"), 0, /\[3\/3\]/);
  assert(fs.existsSync(script));
  agent.child.stdin.end();
  await agent.ended();
  await scene.run("install", "claude");
  assert(!fs.existsSync(script));
});

scenario("the place is --prefix, ROOMHOST_PREFIX, XDG_DATA_HOME or the home folder, in that order", async (scene) => {
  const printed = async (...flags) => (await scene.run("install", "omp", ...flags)).stdout.replaceAll(scene.root, "");
  scene.env.XDG_DATA_HOME = scene.path("data");
  assert.equal(await printed(), "installed /data/roomhost/omp/omp\n");
  scene.env.ROOMHOST_PREFIX = scene.path("own");
  assert.equal(await printed(), "installed /own/omp/omp\n");
  assert.equal(
    await printed("--prefix", "../a b/"),
    "installed /a b/omp/omp\nrooms use it where ROOMHOST_PREFIX=/a b is set\n",
  );
});

scenario("what keeps it from starting is named", async (scene) => {
  assertExit(await scene.run("install", "vim"), 2, /vim.*omp/);
  fs.mkdirSync(`${scene.workspace}/omp`);
  assertExit(await scene.run("install", "omp", "--prefix", "."), 2, /omp is not roomhost's/);
  assertExit(await scene.run("install", "omp", "--prefix", "/dev/null/x"), 1, /cannot write to \/dev\/null\/x/);
  scene.env.PATH = scene.path("nowhere");
  assertExit(await scene.run("install", "omp"), 1, /npm is not on PATH: install Node.js/);
  delete scene.env.HOME;
  assertExit(await scene.run("install", "omp"), 2, /--prefix/);
});
