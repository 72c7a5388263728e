// What sealing a room costs: the relay's time and memory, the proxy's rate, and a start.
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";
import { RoomhostNode } from "../contenders.mjs";
import { newFigures, round, table, verdict } from "../figures.mjs";
import { ask, conversation, model } from "../sealed-client.mjs";
import { Stage, built, inCheckout, kib, mapRange, newPort, timed } from "../stage.mjs";

/**
 * @typedef {import("../run.mjs").Effort} Effort
 * @typedef {import("../figures.mjs").Figure} Figure
 * @typedef {import("../usage.mjs").Usage} Usage
 */

const requestsPerRoom = 8;
const usualKibs = 16;

/** @param {number} port */
const directAccess = (port) => ({ url: `http://127.0.0.1:${port}`, key: "the-benchmark's-key" });

/** @param {number} port The far side's. */
function specsFor(port) {
  const { url, key } = directAccess(port);
  const standIn = { command: [built("bench-agent")], model };
  const relayed = { agent: { ...standIn, provider: { api: "anthropic", url, key } } };
  const sandbox = { read: [built("bench-agent")], network: { allow: [`127.0.0.1:${port}`] } };
  return { open: { agent: { ...standIn, baseUrl: url, apiKey: key } }, relayed, sealed: { ...relayed, sandbox } };
}

/**
 * The stand-in agents below a process, with what each was given.
 * @param {Usage} usage
 * @returns {{pid?: number, proxy: string, access: import("../sealed-client.mjs").Access}[]}
 */
function agentsBelow(usage) {
  /** @param {string} file */
  const read = (file) => fs.readFileSync(file, "utf8");
  if (read(`${usage.folder}/comm`) !== "bench-agent\n") return usage.children().flatMap(agentsBelow);
  const env = Object.fromEntries(read(`${usage.folder}/environ`).split("\0").map((pair) => pair.split(/=(.*)/s)));
  const [{ baseUrl, apiKey }] = Object.values(JSON.parse(read(`${env.PI_CODING_AGENT_DIR}/models.yml`)).providers);
  return [{ pid: usage.pid, proxy: env.https_proxy, access: { url: baseUrl, key: env[apiKey] } }];
}

/**
 * Runs the client in the network of that process.
 * @param {number | undefined} pid
 * @param {string} measurement
 * @param {object} plan
 */
async function measure(pid, measurement, plan) {
  const client = [process.execPath, inCheckout("bench/sealed-client.mjs"), measurement, JSON.stringify(plan)];
  return Number((await promisify(execFile)("nsenter", [`--net=/proc/${pid}/ns/net`, ...client])).stdout);
}

/** @param {string} what @param {Figure} direct @param {Figure} sealed @param {number} [most] */
function addedTime(what, direct, sealed, most) {
  const more = sealed.median - direct.median;
  const target = most === undefined ? "" : `; at most ${most}: ${verdict(more <= most)}`;
  return [what, direct.text(), sealed.text(), `${round(more)} more${target}`];
}

/** @param {Stage} stage @param {Effort} effort @param {number} port */
async function transferRows(stage, { runs, amount, size }, port) {
  const node = await RoomhostNode.start(stage);
  await node.putRoom("sealed", specsFor(port).sealed);
  await node.admin("POST", "sealed/start");
  const [{ pid, proxy, access }] = agentsBelow(node.usage);
  /** @param {string} measurement @param {object} plan @param {object} whenSealed */
  const compare = async (measurement, plan, whenSealed) => {
    const { direct, sealed } = newFigures();
    for (let run = 0; run < runs; ++run) {
      direct.add(await measure(process.pid, measurement, plan));
      sealed.add(await measure(pid, measurement, { ...plan, ...whenSealed }));
    }
    return /** @type {const} */ ([direct, sealed]);
  };
  /** @param {number} kibs */
  const firstByte = (kibs) => compare("firstByte", { access: directAccess(port), kibs, requests: amount(500) }, { access });
  const usual = addedTime(`first byte, for a request of ${usualKibs} KiB, ms`, ...(await firstByte(usualKibs)), 1);
  const long = addedTime(`of ${size(400)} KiB`, ...(await firstByte(size(400))));
  const [direct, sealed] = await compare("download", { port, mibs: amount(4096) }, { proxy });
  const share = (100 * sealed.median) / direct.median;
  await stage.stop(node.child);
  return [usual, long, ["a download, MiB/s", direct.text(), sealed.text(), `${round(share)}%; at least 50: ${verdict(share >= 50)}`]];
}

/** Each run has a node of its own. @param {Stage} stage @param {Effort} effort @param {number} port */
async function memoryRow(stage, { runs, seconds, amount }, port) {
  const replies = amount(500);
  const { each } = newFigures();
  for (let run = 0; run < runs; ++run) {
    const node = await RoomhostNode.start(stage);
    await mapRange(Math.ceil(replies / requestsPerRoom), 4, async (index) => {
      await node.putRoom(`r${index}`, specsFor(port).relayed);
      await node.admin("POST", `r${index}/start`);
    });
    const agents = agentsBelow(node.usage);
    for (const { access } of agents) await text(await ask(access, conversation(1)));
    // The allocator gives back what it has spare, which the replies would otherwise get for nothing.
    await pause(3000 * seconds);
    const before = node.usage.anonymous();
    const body = conversation(usualKibs, "endless");
    const open = await mapRange(replies, requestsPerRoom, async (index) => (await ask(agents[index % agents.length].access, body)).resume());
    await pause(2000 * seconds);
    each.add((node.usage.anonymous() - before) / replies / kib);
    for (const reply of open) reply.destroy();
    await stage.stop(node.child);
  }
  return [`the node's memory for each of ${replies} replies, KiB`, "none", each.text(), `at most 64: ${verdict(each.median <= 64)}`];
}

/** @param {Stage} stage @param {Effort} effort @param {number} port */
async function startRow(stage, { runs }, port) {
  const node = await RoomhostNode.start(stage);
  const times = newFigures();
  for (let run = 0; run < 3 * runs; ++run)
    for (const kind of /** @type {const} */ (["open", "sealed"])) {
      await node.putRoom(`${kind}-${run}`, specsFor(port)[kind]);
      times[kind].add(await timed(() => node.admin("POST", `${kind}-${run}/start`)));
      await node.admin("POST", `${kind}-${run}/retire`);
    }
  return addedTime("a room's start, ms", times.open, times.sealed, 20);
}

/** @type {import("../run.mjs").Part} */
export const sealed = (effort) =>
  Stage.run(async (stage) => {
    const port = newPort();
    await stage.serve(port, [process.execPath, inCheckout("bench/servers/far-side.mjs"), `${port}`]);
    return {
      tables: table([
        ["", "direct", "sealed", "target"],
        ...(await transferRows(stage, effort, port)),
        await memoryRow(stage, effort, port),
        await startRow(stage, effort, port),
      ]),
    };
  });
