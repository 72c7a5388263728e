// Checkpoints and forks beside git and cp, what they cost another room, and a large file's memory.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { promisify } from "node:util";
import { RoomhostNode } from "../contenders.mjs";
import { count, newFigures, round, row, targetTable } from "../figures.mjs";
import { Stage, inCheckout, kib, mib, timed } from "../stage.mjs";

const agent = { command: [process.execPath, inCheckout("tests/peers/shell-agent.mjs")], model: "shell", baseUrl: "http://127.0.0.1:9/v1" };
const edits = 10;

/**
 * @param {string} cwd
 * @param {string} script
 */
const sh = async (cwd, script) => (await promisify(execFile)("sh", ["-ec", script], { cwd })).stdout;

/** @param {number} file */
const pathOf = (file) => `d${Math.floor(file / 2500)}/d${Math.floor(file / 50)}/f${file}.txt`;

/**
 * Each file is 0.5 to 4 KiB of text, which compresses about as well as source code.
 * @param {string} folder
 * @param {number} files
 */
function fill(folder, files) {
  for (let file = 0; file < files; ++file) {
    const words = createHash("shake256", { outputLength: 40 + (file % 8) * 40 }).update(`${file}`).digest("hex");
    const path = `${folder}/${pathOf(file)}`;
    if (file % 50 === 0) fs.mkdirSync(path.replace(/\/[^/]+$/, ""), { recursive: true });
    fs.writeFileSync(path, words.replace(/(...)(...)/g, "  const value$1 = compute(index, $2);\n"));
  }
}

/**
 * @param {Stage} stage
 * @param {import("../run.mjs").Effort} effort
 * @param {number} files
 */
async function measure(stage, { runs, seconds }, files) {
  const node = await RoomhostNode.start(stage, {}, "state");
  const quiet = await node.openRoom("quiet");
  await node.putRoom("big", { agent, checkpoints: true });
  const workspace = `${node.workspaces}/big`;
  fill(workspace, files);
  const git = `export GIT_DIR=${stage.path("git")} GIT_WORK_TREE=.`;
  const recordWithGit = () => sh(workspace, `${git}; git add -A && git write-tree`);
  const storeBytes = async () => parseInt(await sh(stage.folder, "du -sb state/rooms/.checkpoints/big"));
  /** @param {string} prompt */
  const turn = (prompt) => node.admin("POST", "big/turns", { prompt });
  let forks = 0;
  const fork = async () => assert((await node.admin("POST", "big/fork", { id: `fork${++forks}`, workspace: stage.path(`forks/${forks}`) })).token);
  /** @param {() => Promise<unknown>} work */
  const fromRest = async (work) => (await sh("/", "sync"), timed(work));

  await sh(workspace, `${git}; git init -q`);
  await node.admin("POST", "big/start");
  const first = [await fromRest(() => turn("true")), await fromRest(recordWithGit)];
  await recordWithGit();

  const figures = newFigures();
  for (let run = 0; run < 3 * runs; ++run) {
    const edited = Array.from({ length: edits }, (_, i) => pathOf(Math.floor((i * files) / edits + run) % files));
    await sh("/", "sync");
    const before = await storeBytes();
    const { text } = await turn(`for file in ${edited.join(" ")}; do echo ${run} >> $file; done; echo $EPOCHREALTIME`);
    const ms = performance.timeOrigin + performance.now() - Number(text.replace(",", ".")) * 1000;
    const gitMs = await fromRest(recordWithGit);
    figures.checkpoint.add(ms);
    figures.git.add(gitMs);
    figures.checkpointRatio.add(ms / gitMs);
    figures.growth.add(((await storeBytes()) - before) / kib);
    figures.edited.add(edited.reduce((bytes, path) => bytes + fs.statSync(`${workspace}/${path}`).size, 0) / kib);
    assert.equal((await node.admin("GET", `big/turns/${run + 2}/diff`)).files.length, new Set(edited).size);
  }

  // Nothing is deleted in between: ext4 is slow to reuse the inodes that were just freed.
  const fewRuns = Math.min(runs, 3);
  for (let run = 0; run < fewRuns; ++run) {
    const [ms, copyMs] = [await fromRest(fork), await fromRest(() => sh(stage.folder, `cp -a ${workspace} copy-${run}`))];
    figures.fork.add(ms);
    figures.copy.add(copyMs);
    figures.forkRatio.add(ms / copyMs);
  }

  const steady = { secondsApart: 0.002, seconds: 3 * seconds };
  for (let run = 0; run < fewRuns; ++run) {
    figures.alone.add((await node.load(steady, [quiet])).p99Us / 1000);
    for (const [name, work] of Object.entries({ besideTurns: () => turn("date >> edited"), besideForks: fork })) {
      let loaded = true;
      const load = node.load(steady, [quiet]).finally(() => (loaded = false));
      while (loaded) await work();
      figures[name].add((await load).p99Us / 1000);
    }
  }
  return [
    [`**${count(files)} files**`, "", ""],
    ["the first turn, and git's first", `${round(first[0])} ms, ${round(first[1])} ms`, ""],
    row("a checkpoint after ten edits", figures.checkpoint, "ms"),
    row("`git add -A && git write-tree`", figures.git, "ms"),
    row("their ratio", figures.checkpointRatio, "", 1.5),
    row("the ten files", figures.edited, "KiB"),
    row("what the store grew by", figures.growth, "KiB"),
    row("a fork", figures.fork, "ms"),
    row("`cp -a`", figures.copy, "ms"),
    row("their ratio", figures.forkRatio, "", 1.5),
    row("p99 of another room's calls, alone", figures.alone, "ms"),
    row("beside checkpoints", figures.besideTurns, "ms", 5),
    row("beside forks", figures.besideForks, "ms", 5),
  ];
}

/**
 * @param {Stage} stage
 * @param {number} bytes
 */
async function transfer(stage, bytes) {
  const node = await RoomhostNode.start(stage);
  await node.putRoom("a", {});
  const peakMib = () => Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${node.usage.pid}/status`, "utf8"))?.[1]) / kib;
  /** @param {number} size */
  const inAndOut = (size) => sh(stage.folder, `head -c ${size} /dev/zero | ${node.command} cp - a:f; ${node.command} cp a:f - | wc -c`);
  await inAndOut(1);
  const before = peakMib();
  const ms = await timed(async () => assert.equal(Number(await inAndOut(bytes)), bytes));
  return [
    [`**A file of ${count(bytes / mib)} MiB, in and out**`, `${round(ms)} ms`, ""],
    ["what the node's peak memory grew by", `${round(peakMib() - before)} MiB`, ""],
  ];
}

/** @type {import("../run.mjs").Part} */
export async function checkpoints(effort) {
  const rows = [];
  for (const files of effort.isSmoke ? [100] : [10_000, 100_000].map(effort.amount))
    rows.push(...(await Stage.run((stage) => measure(stage, effort, files))));
  rows.push(...(await Stage.run((stage) => transfer(stage, effort.size(1024) * mib))));
  return { tables: targetTable(rows) };
}
