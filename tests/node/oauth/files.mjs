import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";

export const filesBelow = (folder) =>
  fs
    .readdirSync(folder, { withFileTypes: true })
    .flatMap((entry) =>
      (entry.isDirectory() ? filesBelow : (file) => [file])(join(folder, entry.name)),
    );

/** The files that hold a room's sign-ins. */
export const recordsOf = (state, room) =>
  filesBelow(join(state, "rooms/.sign-ins", room)).filter((file) => !file.endsWith(".lock"));

/** No secret is in any file below `state`, or in any of `texts`. */
export function assertHidden(secrets, state, ...texts) {
  assert(secrets.length > 0);
  for (const text of [
    ...texts,
    ...filesBelow(state).map((file) => fs.readFileSync(file, "latin1")),
  ])
    for (const secret of secrets) assert(!text.includes(secret), `${secret} is in ${text}`);
}
