// What the journal costs: its rate on both stores and with webhooks, its syncs, and a page of a long one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { setTimeout as pause } from "node:timers/promises";
import { RoomhostNode, withEcho } from "../contenders.mjs";
import { count, newFigures, round, row, targetTable, verdict } from "../figures.mjs";
import { Stage, built, inCheckout, mapRange, newPort, omp, timed } from "../stage.mjs";

/** @typedef {import("../run.mjs").Effort} Effort */

const entriesPerStep = 4;
const leastRate = 20_000;

// With rules, each built-in tool waits until its entry is stored.
const standIn = () => ({
  agent: { command: [built("bench-agent")], model: "none", baseUrl: "http://127.0.0.1/", recovery: "resume", approval: { ask: ["edit"] } },
});

/** @param {RoomhostNode} node @param {string} room @param {object | string} prompt */
async function runTurn(node, room, prompt) {
  const turn = await node.admin("POST", `${room}/turns`, { prompt: typeof prompt === "string" ? prompt : JSON.stringify(prompt) });
  if (turn.status !== "completed") throw new Error(`a turn failed: ${JSON.stringify(turn)}`);
  return turn;
}

/** @param {RoomhostNode} node @param {string} room @returns {Promise<number>} */
const lastSeq = async (node, room) => (await node.admin("GET", `${room}/journal?limit=1`)).last;

/** The flags and environment of a node with an etcd and a PostgreSQL. @param {Stage} stage */
async function startCluster(stage) {
  const [client, peer, database] = [newPort(), newPort(), newPort()];
  const etcd = `http://127.0.0.1:${client}`;
  await stage.serve(client, ["etcd", "--data-dir", stage.path("etcd"), "--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--listen-peer-urls", `http://127.0.0.1:${peer}`]);
  const env = { PGPASSWORD: "bench" };
  await stage.serve(database, [inCheckout("tests/support/postgres.sh"), stage.path("postgres"), `${database}`], env);
  return { flags: ["--etcd", etcd, "--database", `postgresql://roomhost@127.0.0.1:${database}/postgres`], env };
}

/** A webhook's receiver that gives every request that status. @param {number} status @param {string[]} [types] */
async function startReceiver(status, types) {
  const port = newPort();
  const receiver = { taken: 0, entry: { url: `http://127.0.0.1:${port}/`, secret: `whsec_${"A".repeat(32)}`, types } };
  const server = createServer((request, response) => {
    request.resume().on("end", () => response.writeHead(status).end(() => ++receiver.taken));
  });
  await once(server.listen(port, "127.0.0.1").unref(), "listening");
  return receiver;
}

/**
 * With `delivered`, a run lasts until that has reached the number of entries.
 * @param {Stage} stage @param {Effort} effort
 * @param {{ inCluster?: boolean, webhooks?: object[], steps?: number, delivered?: () => number }} options
 */
async function entriesASecond(stage, { runs, amount }, { inCluster, webhooks = [], steps = 250, delivered } = {}) {
  const config = { ...standIn(), node: { webhooks } };
  const node = await RoomhostNode.start(stage, config, undefined, inCluster ? await startCluster(stage) : {});
  while (!(await fetch(`http://127.0.0.1:${node.port}/readyz`)).ok) await pause(50);
  const rooms = amount(100);
  /** @template T @param {(room: string) => Promise<T>} work */
  const inEachRoom = (work) => mapRange(rooms, rooms, (index) => work(`r${index}`));
  const written = async () => (await inEachRoom((room) => lastSeq(node, room))).reduce((sum, last) => sum + last);
  await inEachRoom((room) => node.putRoom(room, {}));
  /** @param {number} count */
  const runSteps = async (count) => {
    await inEachRoom((room) => runTurn(node, room, { steps: count }));
    if (delivered) for (const all = await written(); delivered() < all; ) await pause(5);
  };
  await runSteps(1);
  const { rate } = newFigures();
  for (let run = 0; run < runs; ++run) {
    const before = await written();
    const took = await timed(() => runSteps(amount(steps)));
    rate.add((((await written()) - before) / took) * 1000);
  }
  await stage.stop(node.child);
  return { rooms, rate };
}

/** With real OMP, whose pace decides which entries share a write. @param {Stage} stage @param {Effort} effort */
async function syncsPerCall(stage, { runs, amount }) {
  const port = newPort();
  await stage.serve(port, [process.execPath, inCheckout("examples/demo/scripted-model.mjs"), `${port}`]);
  const agent = { command: omp, baseUrl: `http://127.0.0.1:${port}/v1`, model: "scripted", recovery: "resume" };
  const node = await RoomhostNode.start(stage, { agent });
  await node.putRoom("omp", withEcho());
  await runTurn(node, "omp", "SAY ready");
  const log = stage.path("syncs");
  const tracer = spawn("strace", ["-f", "-e", "trace=fsync,fdatasync", "-o", log, "-p", `${node.child.pid}`]);
  await once(tracer.stderr, "data");
  const syncs = () => fs.readFileSync(log, "utf8").match(/sync\(/g)?.length ?? 0;
  /** The model takes its time, so that no call shares a write with the next. @param {number} calls */
  const syncsOfATurn = async (calls) => {
    const before = syncs();
    const lines = Array.from({ length: calls }, (_, n) => `SLEEP 100\nCALL echo {"text":"call ${n}","times":1}\n`);
    const { text } = await runTurn(node, "omp", `${lines.join("")}SLEEP 100`);
    if (calls > 0 && !text.endsWith(`RESULT: call ${calls - 1}`)) throw new Error(`the calls gave ${text}`);
    return syncs() - before;
  };
  const { each } = newFigures();
  const calls = amount(20);
  for (let run = 0; run < runs; ++run) each.add(((await syncsOfATurn(calls)) - (await syncsOfATurn(0))) / calls);
  tracer.kill();
  await once(tracer, "exit");
  await stage.stop(node.child);
  return each;
}

/** Each journal has a node of its own. @param {Stage} stage @param {Effort} effort */
async function pageTimes(stage, { runs, amount }) {
  const journals = await mapRange(2, 1, async (index) => {
    const node = await RoomhostNode.start(stage, standIn());
    await node.putRoom("r", {});
    const steps = Math.ceil([1000, Math.max(amount(1_000_000), 1000)][index] / entriesPerStep);
    for (let left = steps; left > 0; left -= 5000) await runTurn(node, "r", { steps: Math.min(left, 5000), inFlight: 64 });
    return { node, last: await lastSeq(node, "r"), time: newFigures().time };
  });
  const pages = amount(1000);
  for (let run = 0; run < runs; ++run)
    for (const { node, last, time } of journals) {
      const read = () => node.admin("GET", `r/journal?after=${Math.floor(Math.random() * (last - 100))}`);
      time.add((await timed(() => mapRange(pages, 1, read))) / pages);
    }
  return journals;
}

/** @type {import("../run.mjs").Part} */
export const journal = (effort) =>
  Stage.run(async (stage) => {
    const sqlite = await entriesASecond(stage, effort);
    const postgres = await Stage.run((own) => entriesASecond(own, effort, { inCluster: true }));
    /** @param {string[]} [types] */
    const besideDead = async (types) => entriesASecond(stage, effort, { webhooks: [(await startReceiver(503, types)).entry] });
    const [deadOfEnds, deadOfAll] = [await besideDead(["turn.ended", "question.opened"]), await besideDead()];
    const live = await startReceiver(204);
    const sent = await entriesASecond(stage, effort, { webhooks: [live.entry], steps: 25, delivered: () => live.taken });
    const syncs = await syncsPerCall(stage, effort);
    const [short, long] = await pageTimes(stage, effort);
    const ratio = long.time.median / short.time.median;
    return {
      tables: targetTable([
        [`entries a second over ${sqlite.rooms} rooms, on SQLite`, sqlite.rate.text(), `at least ${count(leastRate)}: ${verdict(sqlite.rate.median >= leastRate)}`],
        row("on PostgreSQL", postgres.rate, ""),
        row("on SQLite, with a dead webhook of turns' ends", deadOfEnds.rate, ""),
        row("with a dead webhook of every entry", deadOfAll.rate, ""),
        row("written, and delivered to a live one", sent.rate, ""),
        row("syncs added by a tool call of OMP", syncs, "", 2),
        row(`a page of 100 from ${count(short.last)} entries`, short.time, "ms"),
        [`from ${count(long.last)}`, long.time.text("ms"), `${round(ratio)} times; at most 1.5: ${verdict(ratio <= 1.5)}`],
      ]),
    };
  });
