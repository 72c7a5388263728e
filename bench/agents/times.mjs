// How long one room takes: to the model's first request, and for a turn with tools.
import assert from "node:assert/strict";
import { newFigures } from "../figures.mjs";
import { Stage } from "../stage.mjs";
import { callTools, say, sayMuch, toolCalls } from "./turns.mjs";

/**
 * @typedef {import("../parts/agents.mjs").Field} Field
 * @typedef {import("../parts/agents.mjs").Entrant & {contender: import("./contender.mjs").Contender}} Running
 */

/** @param {Field} field @param {Running} running @param {string} room */
async function firstRequest({ model, untilQuiet }, { contender }, room) {
  await untilQuiet();
  return model.firstRequest((mark) => say(contender, room, mark));
}

/**
 * They take single turns, since a shared machine's speed changes within seconds.
 * @param {Field} field @param {Running[]} all @param {string} room
 */
async function timeLiveRooms(field, all, room) {
  const turns = all.map(() => newFigures());
  for (let turn = 0; turn < field.effort.runs; ++turn)
    for (const [index, running] of all.entries()) {
      turns[index].live.add((await firstRequest(field, running, room)).ms);
      turns[index].tools.add(await callTools(running.contender, room));
    }
  for (const [index, { figures }] of all.entries())
    for (const [key, figure] of Object.entries(turns[index])) figures[key].add(figure.median);
}

/**
 * Gives a live room a long conversation, and then wakes it again and again.
 * @param {Field} field @param {Running[]} all @param {string} room @param {number} longTurns
 */
async function timeRetiredRooms(field, all, room, longTurns) {
  const { runs } = field.effort;
  for (const { contender } of all) {
    for (let turn = 0; turn < longTurns; ++turn) await sayMuch(contender, room, turn);
    await contender.retire(room);
  }
  // The room's first turn, those that were timed while it was live, and the long ones.
  const earlierAnswers = 1 + runs * (1 + toolCalls + 1) + longTurns;
  for (let run = 0; run < runs; ++run)
    for (const running of all) {
      const { ms, answers } = await firstRequest(field, running, room);
      assert.equal(answers, earlierAnswers + run, `${running.name} did not send the whole conversation`);
      running.figures.retired.add(ms);
      await running.contender.retire(room);
    }
}

/**
 * All contenders run at once, and only one of them has work.
 * @param {Field} field @param {number} longTurns
 */
export const measureTimes = (field, longTurns) =>
  Stage.run(async (stage) => {
    /** @type {Running[]} */
    const all = [];
    for (const entrant of field.entrants)
      all.push({ ...entrant, contender: await entrant.start(stage, field.model) });
    for (let run = 1; run <= field.effort.runs; ++run) {
      const room = `r${run}`;
      for (const running of all) running.figures.new.add((await firstRequest(field, running, room)).ms);
      await timeLiveRooms(field, all, room);
      if (run === field.effort.runs) await timeRetiredRooms(field, all, room, longTurns);
      else for (const { contender } of all) await contender.retire(room);
    }
  });
