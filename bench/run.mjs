// The benchmark. See docs/performance.md.
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import { parseArgs } from "node:util";
import { agents } from "./parts/agents.mjs";
import { callers } from "./parts/callers.mjs";
import { checkpoints } from "./parts/checkpoints.mjs";
import { endurance } from "./parts/endurance.mjs";
import { gateways } from "./parts/gateways.mjs";
import { growth } from "./parts/growth.mjs";
import { instructions } from "./parts/instructions.mjs";
import { journal } from "./parts/journal.mjs";
import { kinds } from "./parts/kinds.mjs";
import { neighbour } from "./parts/neighbour.mjs";
import { idle, live } from "./parts/rooms.mjs";
import { sealed } from "./parts/sealed.mjs";
import { start } from "./parts/start.mjs";
import { streams } from "./parts/streams.mjs";
import { tracing } from "./parts/tracing.mjs";
import { inCheckout } from "./stage.mjs";

/**
 * @typedef {object} Effort
 * @property {number} runs
 * @property {number} seconds Of each timed stretch of calls.
 * @property {(full: number) => number} amount Scales a number of rooms or calls.
 * @property {(full: number) => number} size Scales a payload or a catalog.
 * @property {boolean} [isSmoke] The tests' run, which has only the checkout's own packages.
 *
 * @typedef {(effort: Effort) => Promise<{tables: string, chart?: string}>} Part
 */

/** @type {Record<string, Part>} */
const parts = {
  agents,
  kinds,
  gateways,
  instructions,
  tracing,
  callers,
  neighbour,
  streams,
  start,
  idle,
  live,
  growth,
  journal,
  sealed,
  checkpoints,
  endurance,
};

/** @param {number} divisor */
const cut = (divisor) => (/** @type {number} */ full) => Math.ceil(full / divisor);

/** @type {Record<string, Effort>} */
const efforts = {
  full: { runs: 5, seconds: 1, amount: cut(1), size: cut(1) },
  quick: { runs: 3, seconds: 0.3, amount: cut(10), size: cut(1) },
  smoke: { runs: 1, seconds: 0.02, amount: cut(10_000), size: cut(64), isSmoke: true },
};

const usage = `usage: ./dev bench [--quick | --smoke | --write] [PART...]

  --quick   fewer and shorter runs, with a tenth of the rooms and calls
  --smoke   only shows that the benchmark works
  --write   puts the figures into docs/performance.md, and draws its chart
  PART      ${Object.keys(parts).join(", ")}; by default all but the last.
            agents also runs kinds`;

function readCommandLine() {
  const flag = /** @type {const} */ ({ type: "boolean" });
  const options = { quick: flag, smoke: flag, write: flag };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !Object.hasOwn(parts, name));
    if (unknown) throw new Error(`there is no part "${unknown}"`);
    if (Object.keys(values).length > 1) throw new Error("give at most one flag");
    const named = new Set(positionals.flatMap((name) => (name === "agents" ? [name, "kinds"] : name)));
    return {
      names: named.size > 0 ? [...named] : Object.keys(parts).slice(0, -1),
      effort: efforts[values.quick ? "quick" : values.smoke ? "smoke" : "full"],
      write: values.write,
    };
  } catch (error) {
    console.error(`bench: ${/** @type {Error} */ (error).message}\n\n${usage}`);
    process.exit(2);
  }
}

/** With a network of its own nothing is reachable, and with its own pids nothing outlives it. */
function runAgainInNamespaces() {
  const namespaces = ["--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"];
  const { status, error } = spawnSync("unshare", [...namespaces, ...process.argv], {
    stdio: "inherit",
    env: { ...process.env, BENCH_HAS_NAMESPACE: "1" },
  });
  if (error) throw error;
  process.exit(status ?? 1);
}

/**
 * @param {string} name
 * @param {string} text
 */
function replaceFigures(name, text) {
  const file = inCheckout("docs/performance.md");
  const block = new RegExp(`(?<=<!-- ${name} -->\n)[^]*?(?=<!-- end -->)`);
  const page = fs.readFileSync(file, "utf8");
  if (!block.test(page)) throw new Error(`${file} has no place for ${name}`);
  fs.writeFileSync(
    file,
    page.replace(block, () => `${text}\n`),
  );
}

const { names, effort, write } = readCommandLine();
if (!process.env.BENCH_HAS_NAMESPACE) runAgainInNamespaces();
// The first process of a namespace ignores a signal that it has no handler for.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
execFileSync("ip", ["link", "set", "lo", "up"], { env: { PATH: `${process.env.PATH}:/sbin` } });

const machine =
  `${os.cpus().length} cores of ${os.cpus()[0]?.model.trim()}, Node ${process.versions.node}; ` +
  `load average ${os.loadavg()[0].toFixed(1)} before the benchmark`;
for (const name of names) {
  const began = performance.now();
  const { tables, chart } = await parts[name](effort);
  const seconds = Math.round((performance.now() - began) / 1000);
  const text = `${tables}\n\n<sub>\`./dev bench ${name}\`, ${seconds} s. ${machine}.</sub>`;
  console.log(`${text.replace(/<\/?sub>/g, "")}\n`);
  if (write) replaceFigures(name, text);
  if (write && chart) fs.writeFileSync(inCheckout("docs/performance.svg"), chart);
}
