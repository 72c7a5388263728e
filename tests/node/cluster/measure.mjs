// Prints the figures of docs/cluster.md: `./dev cluster measure [LEASE_SECONDS]`.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { cpus } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { eventually } from "../api/node.mjs";
import { Cluster, generationOf, kill, signal } from "./cluster.mjs";

const lease = Number(process.argv[2] ?? 10);
const [blocks, callsPerBlock, failures] = [10, 500, 5];
const share = (values, part) => values.sort((a, b) => a - b)[Math.floor((values.length - 1) * part)];

/** The times of calls one after another, in µs, on a bare socket so that the client adds little. */
async function timeCalls(node, { path }) {
  const socket = connect({ port: new URL(node.url).port, host: "127.0.0.1", noDelay: true });
  const request = `${node.head(`POST ${path}/tools/s__ok`, "Content-Length: 2")}{}`;
  const times = [];
  for (let i = 0; i < callsPerBlock; i++) {
    const began = performance.now();
    socket.write(request);
    const [answer] = await once(socket, "data");
    times.push((performance.now() - began) * 1000);
    assert.match(`${answer}`, /^HTTP\/1.1 200 .*\}\n$/s);
  }
  socket.destroy();
  return times;
}

async function measureCalls(cluster) {
  const quiet = { flags: ["--log-level", "warn"] };
  const [owner] = await cluster.grow(1, quiet);
  const room = await owner.room("called");
  await generationOf(owner, room);
  const [entry] = await cluster.grow(1, quiet);
  const [direct, forwarded] = [[], []];
  for (let block = 0; block < blocks; block++) {
    direct.push(...(await timeCalls(owner, room)));
    forwarded.push(...(await timeCalls(entry, room)));
  }
  const row = (what, times) =>
    `| ${what} | ${share(times, 0.5).toFixed(0)} µs | ${share(times, 0.99).toFixed(0)} µs |`;
  console.log("| A tool call | Median | 99th percentile |\n|---|---|---|");
  console.log(`${row("to the owner", direct)}\n${row("through another node", forwarded)}\n`);
}

/** Seconds from the fault to a tool's result from the next generation. */
async function timeFailover(cluster, id, fault, phase) {
  const [owner] = await cluster.grow(1, { lease });
  const room = await owner.room(id);
  await generationOf(owner, room);
  const [other] = await cluster.grow(1, { lease });
  await pause(phase * 1000); // Spreads the faults over the time between two renewals.
  const began = performance.now();
  await fault(owner);
  await eventually("the room to move", async () => {
    const { body } = await other.ask("POST", `${room.path}/tools/s__ok`);
    return body.content?.[0].text === "2";
  });
  const took = (performance.now() - began) / 1000;
  if (owner.running.status === undefined) await kill(owner);
  await other.stop();
  return took;
}

async function measureFailover(cluster) {
  console.log(`| With a lease of ${lease} s, the owner gets | Median | Slowest |\n|---|---|---|`);
  for (const name of ["SIGKILL", "SIGSTOP", "SIGTERM"]) {
    const fault = (node) => signal(node, name);
    const times = [];
    for (let i = 0; i < failures; i++)
      times.push(await timeFailover(cluster, `${name}-${i}`, fault, i / failures));
    console.log(`| ${name} | ${share(times, 0.5).toFixed(2)} s | ${share(times, 1).toFixed(2)} s |`);
    if (share(times, 1) > lease + 2) process.exitCode = 1;
  }
}

console.log(`${cpus().length} × ${cpus()[0].model}\n`);
await Cluster.play(measureCalls)();
await Cluster.play(measureFailover)();
