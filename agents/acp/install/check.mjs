// Fails unless the agent's program runs, and can say its version.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const { program, check } = JSON.parse(fs.readFileSync("package.json", "utf8")).roomhost;
const scratch = fs.mkdtempSync(join(tmpdir(), "roomhost-check-"));
const env = { PATH: process.env.PATH, HOME: scratch, TMPDIR: scratch, GEMINI_CLI_NO_RELAUNCH: "true" };
const ran = spawnSync(resolve(program), check, { encoding: "utf8", cwd: scratch, env });
fs.rmSync(scratch, { recursive: true });
if (ran.status !== 0 || !/\d+\.\d+/.test(ran.stdout)) {
  console.error(`${program} does not run: ${ran.error?.message ?? ran.stderr.trim().slice(0, 2000)}`);
  process.exit(1);
}
