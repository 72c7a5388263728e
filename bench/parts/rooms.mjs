// Many rooms on one node: idle ones, and live ones.
import { setTimeout as pause } from "node:timers/promises";
import { RoomhostNode } from "../contenders.mjs";
import { count, newFigures, round, row, targetTable, verdict } from "../figures.mjs";
import { Stage, inCheckout, kib, mapRange, newPort, timed } from "../stage.mjs";

/**
 * Each room has a server and a credential of its own.
 * @param {number} port
 * @param {number} room
 */
const withHttpServer = (port, room) => ({
  mcpServers: {
    echo: {
      url: `http://127.0.0.1:${port}/mcp`,
      headers: { Authorization: `Bearer ${String(room).padStart(40, "0")}` },
    },
  },
});

/** @type {import("../run.mjs").Part} */
export const idle = ({ runs, seconds, amount }) =>
  Stage.run(async (stage) => {
    const rooms = amount(100_000);
    const { made, restored, restart, cpu } = newFigures();
    const port = newPort();
    let node = await RoomhostNode.start(stage, {}, "state");
    const empty = node.usage.resident();
    const kibEach = () => (node.usage.resident() - empty) / rooms / kib;
    await mapRange(rooms, 128, (room) => node.putRoom(`r${room}`, withHttpServer(port, room)));
    made.add(kibEach());

    // The benchmark's connections close after 2 s, and the allocator then gives their memory back.
    await pause(8000 * seconds);
    const before = node.usage.cpuSeconds();
    await pause(5000 * seconds);
    cpu.add((node.usage.cpuSeconds() - before) * 1000);

    for (let run = 0; run < runs; ++run) {
      await stage.stop(node.child);
      const took = await timed(async () => {
        node = await RoomhostNode.start(stage, {}, "state");
        await node.admin("GET", `r${rooms - 1}`);
      });
      restart.add(took / 1000);
      restored.add(kibEach());
    }
    return {
      tables: targetTable([
        row(`memory for each of ${count(rooms)} idle rooms, as made`, made, "KiB", 4),
        row("after a restart", restored, "KiB", 4),
        row(`CPU in ${round(5 * seconds)} idle seconds`, cpu, "ms", 0),
        row("from a restart to the last room's status", restart, "s", 2),
      ]),
    };
  });

/** @type {import("../run.mjs").Part} */
export const live = ({ runs, seconds, amount }) =>
  Stage.run(async (stage) => {
    const rooms = amount(2000);
    const port = newPort();
    const server = inCheckout("bench/servers/echo-http.mjs");
    await stage.serve(port, [process.execPath, server, String(port)]);
    const config = { node: { maxLiveGenerations: rooms } };
    const single = await RoomhostNode.start(stage, config);
    await single.openRoom("only", withHttpServer(port, 0));
    await single.load({ seconds: 2 * seconds });

    const node = await RoomhostNode.start(stage, config);
    const empty = node.usage.resident();
    const kibEach = () => (node.usage.resident() - empty) / rooms / kib;
    const { fresh, used, alone, oneOfMany, inTurn } = newFigures();
    await mapRange(rooms, 16, (room) => node.openRoom(`r${room}`, withHttpServer(port, room)));
    await node.load({ calls: rooms });
    fresh.add(kibEach());
    // Enough for every room's store of recent events to be full.
    await node.load({ calls: 130 * rooms, inFlight: 32 });
    used.add(kibEach());

    for (let run = 0; run < runs; ++run) {
      alone.add((await single.load({ seconds })).medianUs);
      oneOfMany.add((await node.load({ seconds }, node.sessions.slice(0, 1))).medianUs);
      inTurn.add((await node.load({ seconds })).medianUs);
    }
    /**
     * @param {string} what
     * @param {import("../figures.mjs").Figure} figure
     */
    const latencyRow = (what, figure) => {
      const ratio = figure.median / alone.median;
      return [what, figure.text("µs"), `${round(ratio)} times; at most 1.2: ${verdict(ratio <= 1.2)}`];
    };
    return {
      tables: targetTable([
        row(`memory for each of ${count(rooms)} live rooms, after a call`, fresh, "KiB", 128),
        row("after 130 calls each", used, "KiB", 128),
        row("median latency, on a node with one room", alone, "µs"),
        latencyRow(`to one room of ${count(rooms)}`, oneOfMany),
        latencyRow("to each of them in turn", inTurn),
      ]),
    };
  });
