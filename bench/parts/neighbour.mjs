// A quiet room beside one that streams the largest results there can be.
import { RoomhostNode, contenders, withEcho } from "../contenders.mjs";
import { outerCores, pin } from "../cores.mjs";
import { newFigures, row, targetTable } from "../figures.mjs";
import { Stage, linesPerMib } from "../stage.mjs";

/**
 * @typedef {import("../stage.mjs").Plan} Plan
 * @typedef {Record<string, import("../figures.mjs").Figure>} Figures
 */

/**
 * Starts a node with both rooms, and gives a function that measures it once.
 * @param {Stage} stage
 * @param {Plan} steady
 * @param {Plan} stream Its `core` is also that of the loud room's server.
 */
async function twoRooms(stage, steady, stream) {
  const node = await RoomhostNode.start(stage);
  const quiet = await node.openRoom("quiet");
  if (steady.core !== undefined) pin(node.usage, steady.core);
  const loud = await node.openRoom("loud", withEcho(1, stream.core));
  await node.load({ ...steady, secondsApart: undefined }, [quiet]);
  return async (/** @type {Figures} */ { alone, beside, results }) => {
    alone.add((await node.load(steady, [quiet])).p99Us / 1000);
    const both = await Promise.all([node.load(steady, [quiet]), node.load(stream, [loud])]);
    beside.add(both[0].p99Us / 1000);
    results.add(both[1].calls / both[1].seconds);
  };
}

/** @type {import("../run.mjs").Part} */
export const neighbour = ({ runs, seconds, size }) =>
  Stage.run(async (stage) => {
    const steady = { secondsApart: 0.002, seconds: 2 * seconds };
    // One line short of limits.resultBytes, for what surrounds the text.
    const stream = { times: size(12 * linesPerMib) - 1, seconds: 2 * seconds };
    const [near, far] = outerCores();
    const measureShared = await twoRooms(stage, steady, stream);
    const measureApart = await twoRooms(stage, { ...steady, core: near }, { ...stream, core: far });
    const [quietFloor, loudFloor] = [await contenders.floor(stage), await contenders.floor(stage)];
    await quietFloor.load({ seconds: seconds / 2 });

    const [shared, apart] = [newFigures(), newFigures()];
    for (let run = 0; run < runs; ++run) {
      await measureShared(shared);
      const floors = await Promise.all([quietFloor.load(steady), loudFloor.load(stream)]);
      shared.floors.add(floors[0].p99Us / 1000);
      await measureApart(apart);
    }
    return {
      tables: targetTable([
        row("p99 of a quiet room, alone", shared.alone, "ms"),
        row("beside a room that streams 12 MiB results", shared.beside, "ms", 5),
        row("those results", shared.results, "a second"),
        row("p99 with a floor for each of the two", shared.floors, "ms"),
        row("with the cores divided: p99 alone", apart.alone, "ms"),
        row("beside that room", apart.beside, "ms", 5),
        row("its results", apart.results, "a second"),
      ]),
    };
  });
