// Every list is cut by bytes, and `next` leads to all of it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, withAgent, withNode, withServer } from "./node.mjs";
import { assertLargeRoomsPaged, largeRooms, pagesOf } from "./storage.mjs";

const pageBytes = 4 << 20;

test(
  "turns and messages come in pages, and the conversation whole unless a page is asked for",
  withNode(withAgent({ contextWindow: 100_000_000 }), async (node) => {
    const { path } = await node.room("a");
    for (const prompt of ["one", "two"]) await node.post(`${path}/turns`, { prompt });
    const { messages, next } = await node.get(`${path}/messages`);
    assert.deepEqual([messages.length, next], [4, null]);
    const pages = await pagesOf(node, `${path}/messages?limit=3`, "messages");
    assert.deepEqual(pages, [messages.slice(0, 3), messages.slice(3)]);
    assert.deepEqual(await node.get(`${path}/messages?cursor=9`), { messages: [], next: null });
    for (const query of ["cursor=x", "limit=0"])
      assertRefused(await node.ask("GET", `${path}/messages?${query}`), 400, "invalid_request");

    for (let i = 0; i < 3; i++) await node.post(`${path}/turns`, { prompt: "FILL 1500000" });
    const turns = await pagesOf(node, `${path}/turns?limit=200`, "turns");
    assert.deepEqual(
      turns.map((page) => page.map(({ turn }) => turn)),
      [
        [5, 4],
        [3, 2, 1],
      ],
    );
    const whole = (await node.get(`${path}/messages`)).messages;
    const cut = await pagesOf(node, `${path}/messages?limit=1000`, "messages");
    assert(JSON.stringify(whole).length > pageBytes);
    assert(cut.every((page) => JSON.stringify(page).length < pageBytes));
    assert.equal(JSON.stringify(cut.flat()), JSON.stringify(whole));
  }),
);

test(
  "rooms and tools come in pages, and rooms list follows them",
  withNode(withServer(), async (node, scene) => {
    await largeRooms(node);
    await assertLargeRoomsPaged(node);
    const listed = await scene.run("rooms", "list", "--json", "--url", node.url, "--state", scene.path("state"));
    assert.equal(JSON.parse(listed.stdout).length, 200);

    const { path } = await node.room("a");
    const { tools } = await node.get(`${path}/tools`);
    const pages = await pagesOf(node, `${path}/tools?limit=5`, "tools");
    assert.deepEqual([pages[0].length, pages.flat()], [5, tools]);
  }),
);
