// A room's journal, as any node gives it.
import { wholeJournal } from "../api/journal.mjs";
import { eventually } from "../api/node.mjs";

export const entriesOf = (node, { path }) => wholeJournal(node, path);

/** Waits for the first entry that has those members. */
export async function recorded(node, room, wanted) {
  const fits = (entry) => Object.entries(wanted).every(([key, value]) => entry[key] === value);
  let found;
  await eventually(JSON.stringify(wanted), async () => (found = (await entriesOf(node, room)).find(fits)));
  return found;
}
