// Reading a journal from outside, and what must hold of any.
import assert from "node:assert/strict";
import { eventually } from "./node.mjs";

export async function wholeJournal(node, path) {
  const entries = [];
  for (let after = 0; after !== null; ) {
    const page = await node.get(`${path}/journal?after=${after}&limit=1000`);
    entries.push(...page.entries);
    after = page.next;
  }
  return entries;
}

export const ofType = (entries, type) => entries.filter((entry) => entry.type === type);

/** J1 and J2, for a journal that has nothing open and has lost nothing to pruning. */
export function assertSound(entries) {
  assert.deepEqual(
    entries.map((entry) => entry.seq),
    entries.map((_, place) => place + 1),
  );
  for (const [opens, closes, key] of [
    ["turn.queued", "turn.ended", "turn"],
    ["tool.started", "tool.ended", "id"],
    ["question.opened", "question.closed", "id"],
  ]) {
    const keys = (type) => ofType(entries, type).map((entry) => entry[key]).sort();
    assert.deepEqual(keys(closes), keys(opens), `${opens} in ${JSON.stringify(entries)}`);
    assert.equal(new Set(keys(opens)).size, keys(opens).length);
  }
}

/** Each tool's two entries as one. */
export const toolsIn = (entries) =>
  ofType(entries, "tool.started").map((started) => ({
    ...started,
    ...ofType(entries, "tool.ended").find((ended) => ended.id === started.id),
  }));

export async function openQuestions(node, path, count = 1) {
  let open;
  await eventually(`${count} questions`, async () => {
    open = (await node.get(`${path}/questions`)).questions;
    return open.length === count;
  });
  return open;
}

export async function endOf(node, path, turn) {
  let outcome;
  await eventually(`turn ${turn} to end`, async () => {
    outcome = await node.get(`${path}/turns/${turn}`);
    return outcome.endedAt;
  });
  return outcome;
}
