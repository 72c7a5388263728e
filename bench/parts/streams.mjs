// Calls beside many streams of events, which replay or follow.
import { setTimeout as pause } from "node:timers/promises";
import { RoomhostNode } from "../contenders.mjs";
import { count, newFigures, row, targetTable } from "../figures.mjs";
import { Stage, mapRange, timed } from "../stage.mjs";

/** The node keeps 16,384 events, and a call makes two. */
const callsKept = 8192;
const leastEventBytes = 100;

/** @type {import("../run.mjs").Part} */
export const streams = ({ runs, seconds, amount }) =>
  Stage.run(async (stage) => {
    const [replayers, followers, calls] = [amount(50), amount(1000), amount(callsKept)];
    const node = await RoomhostNode.start(stage);
    const [watched, other] = [await node.openRoom("watched"), await node.openRoom("other")];
    const steady = { secondsApart: 0.005, seconds: 2 * seconds };
    const figures = newFigures();

    async function replay() {
      const socket = await node.follow("/v1/events", "Last-Event-ID: 0");
      while (socket.bytesRead < 2 * calls * leastEventBytes) await pause(5);
      return socket;
    }

    for (let run = 0; run < runs; ++run) {
      await node.load({ calls, inFlight: 32 }, [other]);
      const beside = node.load(steady, [other]);
      await pause(200 * seconds);
      /** @type {import("node:net").Socket[]} */
      let sockets = [];
      const took = await timed(async () => (sockets = await mapRange(replayers, replayers, replay)));
      figures.replay.add(took / 1000);
      figures.stall.add((await beside).slowestUs / 1000);
      for (const socket of sockets) socket.destroy();

      sockets = await mapRange(followers, 32, () => node.follow("/v1/rooms/watched/events"));
      const [own, others] = await Promise.all([
        node.load({ ...steady, secondsApart: 0.05 }, [watched]),
        node.load(steady, [other]),
      ]);
      figures.own.add(own.medianUs / 1000);
      figures.ownStall.add(own.slowestUs / 1000);
      figures.othersStall.add(others.slowestUs / 1000);
      for (const socket of sockets) socket.destroy();
    }
    return {
      tables: targetTable([
        row(`${replayers} clients replay all of /v1/events at once`, figures.replay, "s"),
        row("the slowest call meanwhile", figures.stall, "ms", 50),
        row(`median call to a room with ${count(followers)} streams`, figures.own, "ms"),
        row("its slowest call", figures.ownStall, "ms", 50),
        row("the slowest call to another room", figures.othersStall, "ms", 50),
      ]),
    };
  });
