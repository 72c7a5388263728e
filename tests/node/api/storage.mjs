// What a node promises about what it stores, on SQLite and on etcd.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { assertRefused, asStream, eventually } from "./node.mjs";

/** Runs a turn during which `fill` fills the store. Gives its path, and its outcome once stored. */
export async function turnOnFullStore(node, { path }, fill) {
  const gate = node.scene.path("gate");
  const body = { prompt: `SAY begun\nWAIT ${gate}\nSAY ended` };
  const headers = { "idempotency-key": "k" };
  const stream = await node.post(`${path}/turns`, body, { headers: { ...headers, ...asStream.headers } });
  await stream.find({ type: "turn.text" });
  await fill();
  fs.writeFileSync(gate, "");
  const ended = (await stream.ended()).at(-1);
  assert.deepEqual([ended.status, ended.stored], ["completed", false]);

  const turn = `${path}/turns/${ended.turn}`;
  const { stored, ...outcome } = await node.get(turn);
  assert.deepEqual([outcome.status, outcome.text, stored], ["completed", ended.text, false]);
  assert.deepEqual((await node.get(`${path}/turns`)).turns[0], { ...outcome, stored });
  assert.deepEqual(await node.post(`${path}/turns`, body, { headers }), { ...outcome, stored });
  const refused = await node.ask("POST", `${path}/turns`, { body: { prompt: "next" } });
  assertRefused(refused, 500, "storage_failed");
  assert(refused.body.retryable);
  return { turn, outcome };
}

export const becomesStored = (node, turn) =>
  eventually("the outcome to be stored", async () => (await node.get(turn)).stored !== false);

/** Makes a room that fails to start until `mend` is called, and gives its `lastError` too. */
export async function failedRoom(node, id) {
  const command = node.scene.path(`${id}-server`);
  const room = await node.room(id, { resolver: null, mcpServers: { s: { command, required: true } } });
  assertRefused(await node.ask("POST", `${room.path}/start`), 502, "server_failed");
  const { lastError } = await node.get(room.path);
  assert.match(lastError.detail, /-server/);
  const mend = () => fs.symlinkSync(new URL("echo-server.sh", import.meta.url).pathname, command);
  return { ...room, lastError, mend };
}

/** Follows `next` to the end of a list, and gives its pages. */
export async function pagesOf(node, target, key) {
  const pages = [];
  for (let cursor = ""; ; ) {
    const page = await node.get(target + cursor);
    pages.push(page[key]);
    if (page.next === null) return pages;
    cursor = `&cursor=${page.next}`;
  }
}

/** Makes 200 rooms whose statuses take 22 kB each, since JSON escapes their paths. */
export async function largeRooms(node) {
  const workspace = node.scene.path(`${"\x01".repeat(250)}/`.repeat(15));
  const rooms = [];
  for (let i = 100; i < 300; i++) rooms.push(await node.room(`r${i}`, { workspace }));
  return rooms;
}

/** Gives them as they were listed. */
export async function assertLargeRoomsPaged(node) {
  const pages = await pagesOf(node, "/v1/rooms?limit=1000", "rooms");
  assert.equal(pages.length, 2);
  assert(JSON.stringify(pages[0]).length < 4.1 * 2 ** 20);
  assert.deepEqual(
    pages.flat().map(({ id }) => id),
    Array.from({ length: 200 }, (_, i) => `r${100 + i}`),
  );
  return pages.flat();
}
