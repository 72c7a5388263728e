// Starting a room with eight servers, and what their guards take.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createInterface } from "node:readline";
import { RoomhostNode } from "../contenders.mjs";
import { newFigures, row, targetTable } from "../figures.mjs";
import { Stage, inCheckout, kib, timed } from "../stage.mjs";

const sleepy = inCheckout("bench/servers/sleepy.sh");

/** @param {number[]} delays In seconds. */
export const withSleepers = (delays) => ({
  mcpServers: Object.fromEntries(
    delays.map((delay, index) => [`s${index}`, { command: sleepy, args: [String(delay)] }]),
  ),
});

/**
 * Starts a room, checks that all its servers are ready, and says how long that took.
 * @param {RoomhostNode} node
 * @param {string} id
 */
export async function timedStart(node, id) {
  const took = await timed(() => node.admin("POST", `${id}/start`));
  /** @type {{servers: {state: string}[]}} */
  const { servers } = await node.admin("GET", id);
  if (!servers.every((server) => server.state === "ready")) throw new Error(`${id} is not ready`);
  return took;
}

/**
 * How long a bare shell takes to launch these servers at once, until all have listed their tools.
 * @param {Stage} stage
 * @param {number[]} delays
 */
async function timeBare(stage, delays) {
  const requests = ["initialize", "tools/list"].map((method) => JSON.stringify({ id: 1, method }));
  fs.writeFileSync(stage.path("requests"), `${requests.join("\n")}\n`);
  const script = 'echo; read -r _; for delay; do "$0" "$delay" <requests & done; wait';
  const shell = spawn("sh", ["-c", script, sleepy, ...delays.map(String)], {
    cwd: stage.folder,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(shell, "exit");
  const lines = createInterface(shell.stdout)[Symbol.asyncIterator]();
  await lines.next();
  const took = await timed(async () => {
    shell.stdin.end("\n");
    for (let left = requests.length * delays.length; left > 0; --left)
      if ((await lines.next()).done) throw new Error("a server did not answer");
  });
  await exited;
  return took;
}

/** @type {import("../run.mjs").Part} */
export const start = ({ runs }) =>
  Stage.run(async (stage) => {
    const node = await RoomhostNode.start(stage);
    // The slowest comes last, which is the worst order.
    const delays = [0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1];
    await node.putRoom("one", withSleepers([0]));
    const { slowest, first, later, bare, guard, loneGuard } = newFigures();
    const guardKib = () => Math.max(...node.usage.children().map((it) => it.proportional())) / kib;
    for (let run = 0; run < 3 * runs; ++run) {
      const alone = await timeBare(stage, delays.slice(-1));
      slowest.add(alone);
      bare.add((await timeBare(stage, delays)) - alone);
      const room = `eight-${run}`;
      await node.putRoom(room, withSleepers(delays));
      for (const figure of [first, later]) {
        figure.add((await timedStart(node, room)) - alone);
        guard.add(guardKib());
        await node.admin("POST", `${room}/retire`);
      }
      await timedStart(node, "one");
      loneGuard.add(guardKib());
      await node.admin("POST", "one/retire");
    }
    return {
      tables: targetTable([
        row("the slowest of 8 servers, by itself", slowest, "ms"),
        row("beyond that: all 8, launched by a bare shell", bare, "ms"),
        row("a room's first start with them", first, "ms", 10),
        row("its next start", later, "ms", 10),
        row("proportional memory of a guard, one of 8", guard, "KiB", 512),
        row("of the machine's only guard", loneGuard, "KiB", 512),
      ]),
    };
  });
