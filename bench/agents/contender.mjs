// What the benchmark asks of a way to run agents, and the surroundings that each of them gets.
import { delimiter, dirname } from "node:path";
import { omp } from "../stage.mjs";

/**
 * @typedef {object} Contender
 * @property {(room: string, prompt: string) => Promise<string>} prompt Runs a turn, and gives its
 *   answer. It first makes or wakes the room, if that is needed.
 * @property {(room: string) => Promise<unknown>} retire Frees the room, and keeps its conversation.
 * @property {(room: string) => string} workspace
 * @property {number} settleSeconds How long it must be idle to have given its garbage back.
 * @property {(room: string) => Promise<boolean>} [isLive] Where a room can end unasked.
 *
 * @typedef {import("../stage.mjs").Stage} Stage
 * @typedef {(stage: Stage, model: import("./model.mjs").Model) => Promise<Contender>} Start
 */

/** With the checkout's OMP and Bun. */
export const searchPath = [...omp.map((program) => dirname(program)), process.env.PATH].join(delimiter);

/**
 * An environment with a scratch home, and nothing of the user's.
 * @param {Stage} stage
 * @param {string} folder
 */
export const scratchEnvironment = (stage, folder) => ({
  PATH: searchPath,
  HOME: stage.newFolder(`${folder}/home`),
  TMPDIR: stage.newFolder(`${folder}/tmp`),
  DBUS_SYSTEM_BUS_ADDRESS: "unix:path=/dev/null",
  DBUS_SESSION_BUS_ADDRESS: "unix:path=/dev/null",
  AWS_EC2_METADATA_DISABLED: "true",
  OTEL_SDK_DISABLED: "true",
});
