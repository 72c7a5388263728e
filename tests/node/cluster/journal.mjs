// A room's journal, as any node gives it.
import assert from "node:assert/strict";
import { eventually } from "../api/node.mjs";

export const entriesOf = async (node, { path }) =>
  (await node.get(`${path}/journal?limit=1000`)).entries;

/** Waits for the first entry that has those members. */
export async function recorded(node, room, wanted) {
  const fits = (entry) => Object.entries(wanted).every(([key, value]) => entry[key] === value);
  let found;
  await eventually(JSON.stringify(wanted), async () => (found = (await entriesOf(node, room)).find(fits)));
  return found;
}

/** It has no gap, and all that it began has ended once. */
export function assertWhole(entries) {
  assert.deepEqual(
    entries.map(({ seq }) => seq),
    entries.map((_, index) => index + 1),
  );
  const named = (type) => entries.flatMap((e) => (e.type === type ? [`${e.turn} ${e.id}`] : [])).sort();
  assert.deepEqual(named("turn.ended"), named("turn.queued"));
  assert.deepEqual(named("tool.ended"), named("tool.started"));
  assert.deepEqual(named("question.closed"), named("question.opened"));
}
