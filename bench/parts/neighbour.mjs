// A quiet room beside one that streams the largest results there can be.
import { RoomhostNode, contenders } from "../contenders.mjs";
import { newFigures, row, targetTable } from "../figures.mjs";
import { Stage, linesPerMib } from "../stage.mjs";

/** @type {import("../run.mjs").Part} */
export const neighbour = ({ runs, seconds, size }) =>
  Stage.run(async (stage) => {
    const node = await RoomhostNode.start(stage);
    const [quiet, loud] = [await node.openRoom("quiet"), await node.openRoom("loud")];
    const [quietFloor, loudFloor] = [await contenders.floor(stage), await contenders.floor(stage)];
    const steady = { secondsApart: 0.002, seconds: 2 * seconds };
    // One line short of limits.resultBytes, for what surrounds the text.
    const stream = { times: size(12 * linesPerMib) - 1, seconds: 2 * seconds };

    await node.load({ seconds: seconds / 2 }, [quiet]);
    await quietFloor.load({ seconds: seconds / 2 });
    const { alone, beside, results, apart } = newFigures();
    for (let run = 0; run < runs; ++run) {
      alone.add((await node.load({ ...steady, seconds }, [quiet])).p99Us / 1000);
      const both = await Promise.all([node.load(steady, [quiet]), node.load(stream, [loud])]);
      beside.add(both[0].p99Us / 1000);
      results.add(both[1].calls / both[1].seconds);
      const floors = await Promise.all([quietFloor.load(steady), loudFloor.load(stream)]);
      apart.add(floors[0].p99Us / 1000);
    }
    return {
      tables: targetTable([
        row("p99 of a quiet room, alone", alone, "ms"),
        row("beside a room that streams 12 MiB results", beside, "ms", 5),
        row("those results", results, "a second"),
        row("p99 with a floor for each of the two", apart, "ms"),
      ]),
    };
  });
