// The turns that every contender runs. Each fails unless its answer is the expected one.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { timed } from "../stage.mjs";

/** @typedef {import("./contender.mjs").Contender} Contender */

const patienceMs = 10 * 60_000;
export const toolCalls = 10;
/** Of a turn of the long conversation: half is its prompt, and half its answer. */
export const longTurnBytes = 4096;

/** @param {Contender} contender @param {string} room @param {string} prompt @returns {Promise<string>} */
const answerTo = (contender, room, prompt) =>
  new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`${room} gave no answer`)), patienceMs);
    contender.prompt(room, prompt).then(resolve, reject).finally(() => clearTimeout(timer));
  });

/** @param {Contender} contender @param {string} room @param {string} text */
export async function say(contender, room, text) {
  assert.equal(await answerTo(contender, room, `SAY ${text}`), text);
}

/**
 * Its words never repeat, since an agent may take that for a model in a loop.
 * @param {Contender} contender @param {string} room @param {number} turn
 */
export function sayMuch(contender, room, turn) {
  const hash = createHash("shake256", { outputLength: longTurnBytes }).update(String(turn));
  const words = hash.digest("hex").replace(/(.{6})./g, "$1 ");
  return say(contender, room, words.slice(0, longTurnBytes / 2).trim());
}

/**
 * The milliseconds of a turn that calls `bash` again and again, one call for each request.
 * @param {Contender} contender @param {string} room
 */
export async function callTools(contender, room) {
  const numbers = Array.from({ length: toolCalls }, (_, index) => index + 1);
  const calls = numbers.map((n) => `CALL bash {"command": "echo ${n} >> calls; echo $((${n} * ${n}))"}`);
  let answer = "";
  const ms = await timed(async () => (answer = await answerTo(contender, room, calls.join("\n"))));

  assert.deepEqual(answer.match(/^RESULT: .*/gm), numbers.map((n) => `RESULT: ${n * n}`));
  const file = `${contender.workspace(room)}/calls`;
  assert.equal(fs.readFileSync(file, "utf8"), `${numbers.join("\n")}\n`);
  fs.rmSync(file);
  return ms;
}
