// Keeping processes to one core.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";

/** The first and the last core that the benchmark may use. */
export function outerCores() {
  const allowed = /^Cpus_allowed_list:\s*(\S+)/m.exec(fs.readFileSync("/proc/self/status", "utf8"));
  const cores = String(allowed?.[1]).split(/[-,]/).map(Number);
  return [cores[0], cores[cores.length - 1]];
}

/**
 * @param {number | undefined} core
 * @param {string[]} commandLine
 */
export const onCore = (core, commandLine) =>
  core === undefined ? commandLine : ["taskset", "-c", String(core), ...commandLine];

/**
 * Moves a running process and its descendants.
 * @param {import("./usage.mjs").Usage} usage
 * @param {number} core
 */
export function pin(usage, core) {
  execFileSync("taskset", ["-a", "-p", "-c", String(core), String(usage.pid)]);
  for (const child of usage.children()) pin(child, core);
}
