// What many rooms take: their memory, and a start of all at once. One contender runs at a time, since
// those that map the same files would share their pages.
import assert from "node:assert/strict";
import { availableParallelism } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { Stage, mapRange, mib, timed } from "../stage.mjs";
import { say } from "./turns.mjs";

/**
 * @typedef {import("./contender.mjs").Contender} Contender
 * @typedef {import("../parts/agents.mjs").Entrant} Entrant
 * @typedef {import("../parts/agents.mjs").Field} Field
 */

/** @param {Contender} contender @param {number} index */
const greet = (contender, index) => say(contender, `r${index}`, `room ${index}`);

/** @param {Field} field @param {Contender} contender @param {number} rooms */
async function mibForEach({ effort, processes }, contender, rooms) {
  await processes.untilQuiet(30 * effort.seconds);
  await pause(1000 * contender.settleSeconds * effort.seconds);
  const bytes = processes.proportional();
  for (let index = 0; contender.isLive && index < rooms; ++index)
    assert(await contender.isLive(`r${index}`), `r${index} is not live, so its memory is missing`);
  return bytes / rooms / mib;
}

/** @param {Field} field @param {Entrant} entrant @param {number[]} sizes Rising. */
export const measureFew = (field, { start, figures }, sizes) =>
  Stage.run(async (stage) => {
    const contender = await start(stage, field.model);
    let live = 0;
    for (const rooms of sizes) {
      await mapRange(rooms - live, availableParallelism(), (index) => greet(contender, live + index));
      live = rooms;
      figures[`memory${rooms}`].add(await mibForEach(field, contender, rooms));
    }
  });

/** @param {Field} field @param {Entrant} entrant @param {number} rooms */
export const measureCrowd = (field, { name, start, figures }, rooms) =>
  Stage.run(async (stage) => {
    const contender = await start(stage, field.model);
    await field.untilQuiet();
    /** @type {number[]} */
    const failed = [];
    /** @param {number} index */
    const attempt = (index) =>
      greet(contender, index).catch((error) => {
        console.error(`bench: r${index} of ${name} failed: ${error.message}`);
        failed.push(index);
      });
    const cpuBefore = field.processes.cpuSeconds();
    const seconds = (await timed(() => mapRange(rooms, rooms, attempt))) / 1000;
    const cpu = field.processes.cpuSeconds() - cpuBefore;
    figures.failures.add(failed.length);
    figures.last.add(seconds);
    figures.cpu.add(cpu);
    figures.stretch.add(seconds / (cpu / availableParallelism()));

    // The memory is that of all the rooms.
    for (const index of failed) await greet(contender, index);
    figures[`memory${rooms}`].add(await mibForEach(field, contender, rooms));
    return field.processes.programs();
  });
