// Fails unless ./omp runs and can use its native addon, which `omp grep` needs.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const home = fs.mkdtempSync(join(tmpdir(), "roomhost-check-"));
const { error, stdout, stderr } = spawnSync("./omp", ["grep", "roomhost-omp", "package.json"], {
  encoding: "utf8",
  env: { HOME: home },
});
fs.rmSync(home, { recursive: true });
if (error || !stdout.includes("Total matches: 1")) {
  console.error(`omp does not run: ${error?.message ?? stderr.trim().slice(0, 2000)}`);
  process.exit(1);
}
