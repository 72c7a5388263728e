// Starting a room with eight servers, and what their guards take.
import { spawn } from "node:child_process";
import { once } from "node:events";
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
 * From the moment that one such server runs, all by itself, until it has listed its tools.
 * @param {number} delay
 */
async function timeAlone(delay) {
  const server = spawn(sleepy, [String(delay)], { stdio: ["pipe", "pipe", "inherit"] });
  const took = await timed(async () => {
    for (const method of ["initialize", "tools/list"]) {
      server.stdin.write(`${JSON.stringify({ id: 1, method })}\n`);
      await once(server.stdout, "data");
    }
  });
  server.stdin.end();
  await once(server, "exit");
  return took;
}

/** @type {import("../run.mjs").Part} */
export const start = ({ runs }) =>
  Stage.run(async (stage) => {
    const node = await RoomhostNode.start(stage);
    // The slowest is launched last, which is the worst order.
    const delays = [0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1];
    await node.putRoom("eight", withSleepers(delays));
    await node.putRoom("one", withSleepers([0]));
    const { slowest, extra, guard, loneGuard } = newFigures();
    const guardKib = () => Math.max(...node.usage.children().map((it) => it.proportional())) / kib;
    for (let run = 0; run < 3 * runs; ++run) {
      const alone = await timeAlone(Math.max(...delays));
      slowest.add(alone);
      extra.add((await timedStart(node, "eight")) - alone);
      guard.add(guardKib());
      await node.admin("POST", "eight/retire");
      await timedStart(node, "one");
      loneGuard.add(guardKib());
      await node.admin("POST", "one/retire");
    }
    return {
      tables: targetTable([
        row("the slowest of 8 servers, by itself", slowest, "ms"),
        row("what a start with all 8 takes beyond that", extra, "ms", 10),
        row("proportional memory of a guard, one of 8", guard, "KiB", 512),
        row("of the machine's only guard", loneGuard, "KiB", 512),
      ]),
    };
  });
