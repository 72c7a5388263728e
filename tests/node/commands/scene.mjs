// A temporary folder to run roomhost in, and the means to watch it from outside.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const program = process.env.ROOMHOST;
assert(program, "set ROOMHOST to the path of the program");

export const inCheckout = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

/** The watchdog is only there to end a test that hangs. */
export async function until(what, condition) {
  for (const deadline = Date.now() + 120_000; !condition(); await pause(10))
    if (Date.now() > deadline) assert.fail(`gave up waiting for ${what()}`);
}

export function assertExit({ status, stderr }, expectedStatus, line) {
  assert.match(stderr, line);
  assert.equal(status, expectedStatus, stderr);
}

export const jsonLines = (text) => text.split("\n").slice(0, -1).map(JSON.parse);

class Running {
  stdout = "";
  stderr = "";

  constructor(child) {
    this.child = child;
    for (const stream of ["stdout", "stderr"])
      child[stream].setEncoding("utf8").on("data", (text) => (this[stream] += text));
    child.stdin.on("error", () => {}); // It may exit without reading all of its input.
    child.on("close", (status, signal) => (this.status = status ?? signal));
  }

  printed(pattern) {
    const what = () => `${pattern} in:\n${this.stdout.slice(-4000)}\n${this.stderr}`;
    return until(what, () => pattern.test(this.stdout));
  }

  async ended() {
    await until(
      () => `an exit after:\n${this.stdout.slice(-4000)}\n${this.stderr}`,
      () => this.status !== undefined,
    );
    return this;
  }
}

export class Scene {
  #children = [];

  /** Runs `body` in a new scene, and then checks that no process and no claim is left. */
  static play(body) {
    return async () => {
      const scene = new Scene();
      try {
        await body(scene);
        assert.deepEqual(scene.processes(), []);
        assert(!scene.claimed());
      } finally {
        for (const child of scene.#children) child.kill("SIGKILL");
        // After a failure an agent may still be writing, and failing to delete its files would hide that.
        for (let tries = 300; tries > 0 && scene.processes().length > 0; --tries) await pause(10);
        fs.rmSync(scene.root, { recursive: true, force: true, maxRetries: 5 });
      }
    };
  }

  constructor() {
    this.root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "roomhost-cli-")));
    this.workspace = this.path("workspace");
    fs.mkdirSync(this.workspace);
    const peers = ["node_modules/.bin", "node_modules/@oven/bun-linux-x64/bin"].map(inCheckout);
    this.env = {
      PATH: [...peers, process.env.PATH].join(":"),
      HOME: this.path("home"),
      XDG_DATA_HOME: inCheckout("build/data"),
      TERM: "xterm",
      ROOMHOST: program,
    };
  }

  path = (name) => join(this.root, name);

  /** Writes a file in the workspace. */
  write(name, content) {
    fs.writeFileSync(join(this.workspace, name), content);
  }

  /** The start deadline is one that even a loaded machine meets. */
  configure({ limits, ...config }) {
    const patient = { startTimeoutMs: 100_000, ...limits };
    this.write("roomhost.json", JSON.stringify({ ...config, limits: patient }));
  }

  /** A config entry for tests/peers/fault-server.mjs. */
  faultServer(name, ...flags) {
    const script = inCheckout("tests/peers/fault-server.mjs");
    const journal = this.path(`${name}.journal`);
    return { command: "node", args: [script, "--journal", journal, "--tag", name, ...flags] };
  }

  /** The details of that server's journal lines of one kind. */
  saw(server, kind) {
    const lines = fs.readFileSync(this.path(`${server}.journal`), { encoding: "utf8", flag: "a+" });
    const start = `${kind} `;
    return lines.split("\n").flatMap((l) => (l.startsWith(start) ? [l.slice(start.length)] : []));
  }

  seen(server, kind, times = 1) {
    return until(
      () => `${server} to see ${kind}`,
      () => this.saw(server, kind).length >= times,
    );
  }

  /** Starts the scripted model, and gives an `agent` section that uses it. */
  async scriptedAgent(more) {
    assert(fs.existsSync(inCheckout("build/data/roomhost/omp/omp")), "./dev test installs OMP");
    const model = spawn("node", [inCheckout("examples/demo/scripted-model.mjs")]);
    this.#children.push(model);
    const [line] = await once(model.stdout, "data");
    return { baseUrl: `${/http\S+/.exec(line)}/v1`, model: "scripted", builtinTools: [], ...more };
  }

  spawn(command, args) {
    const child = spawn(command, args, { cwd: this.workspace, env: this.env });
    this.#children.push(child);
    return new Running(child);
  }

  start = (...args) => this.spawn(program, args);

  run(...args) {
    const running = this.start(...args);
    running.child.stdin.end();
    return running.ended();
  }

  /** Each runs a command line, in which `$ROOMHOST` is the program. */
  shell = (line) => this.spawn("bash", ["-c", line]).ended();
  onTerminal = (line) => this.spawn("script", ["-qefc", `exec ${line}`, "/dev/null"]);

  /** The processes that run in this scene's folder. */
  processTable() {
    return fs.readdirSync("/proc").flatMap((pid) => {
      try {
        const cwd = fs.readlinkSync(`/proc/${pid}/cwd`);
        if (!cwd.startsWith(this.root)) return [];
        return [{ pid: Number(pid), cwd, commandLine: fs.readFileSync(`/proc/${pid}/cmdline`, "utf8") }];
      } catch {
        return []; // Not a process, not ours, or gone.
      }
    });
  }

  /** Their command lines. */
  processes() {
    return this.processTable().map(({ commandLine }) => commandLine);
  }

  claimed() {
    return spawnSync("flock", ["-n", this.workspace, "true"]).status !== 0;
  }
}
