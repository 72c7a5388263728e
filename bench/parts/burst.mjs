// Cold rooms on real OMP and the scripted model, all prompted at once.
import { RoomhostNode } from "../contenders.mjs";
import { newFigures, row, targetTable } from "../figures.mjs";
import { Stage, inCheckout, mapRange, newPort, omp, timed } from "../stage.mjs";

/** @type {import("../run.mjs").Part} */
export const burst = ({ amount }) =>
  Stage.run(async (stage) => {
    const rooms = amount(24);
    const port = newPort();
    const model = inCheckout("examples/demo/scripted-model.mjs");
    await stage.serve(port, [process.execPath, model, String(port)]);
    const agent = { command: omp, baseUrl: `http://127.0.0.1:${port}/v1`, model: "scripted" };
    const node = await RoomhostNode.start(stage, { agent });
    await mapRange(rooms, 1, (index) => node.putRoom(`r${index}`, {}));

    const { answers } = newFigures();
    await mapRange(rooms, rooms, async (index) => {
      const took = await timed(async () => {
        const turn = await node.admin("POST", `r${index}/turns`, { prompt: `SAY ${index}` });
        if (turn.text !== String(index)) throw new Error(`r${index} got ${JSON.stringify(turn)}`);
      });
      answers.add(took / 1000);
    });
    return { tables: targetTable([row(`the answers of ${rooms} cold rooms`, answers, "s")]) };
  });
