// How a room is doing, in the words that the list and the header share.
/** @import { Server, Status } from "./types.js" */

/** One that is being restarted still has its error. @param {Server} server */
export const isDown = ({ state, error }) => state === "failed" || Boolean(error);

/** @param {Status} room */
export const faultsOf = ({ lastError, servers }) =>
  Number(Boolean(lastError)) + servers.filter(isDown).length;

/** @param {Status} room */
export function summaryOf(room) {
  const { state, activity, waitingToStart, waitingForAgent } = room;
  if (state === "starting" && (waitingToStart || waitingForAgent)) return "queued";
  // An approval can outlive its generation.
  if (activity.kind === "waiting" || (state === "live" && activity.kind !== "idle")) return activity.kind;
  if (faultsOf(room) === 0) return state;
  return { idle: "failed", live: "degraded" }[state] ?? state;
}
