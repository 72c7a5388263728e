// A sign-in is the room's, whichever node takes its callback or runs the room.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, eventually, textOf } from "../node/node.mjs";
import { Provider, consent, visit } from "../oauth/provider.mjs";
import { Cluster } from "./cluster.mjs";

test(
  "another node takes the callback and later opens the tokens [P7]",
  Cluster.play(async (cluster) => {
    cluster.scene.env.ROOMHOST_SIGN_IN_KEY = "k".repeat(32);
    const { url } = await Provider.start();
    const nodes = await cluster.grow(2);
    const crm = { url, required: false };
    const room = await nodes[0].room("a", { resolver: null, mcpServers: { crm } });
    await nodes[0].post(`${room.path}/start`);
    const owner = await cluster.ownerOf(room);
    const other = nodes.find((node) => node !== owner);
    const server = async () => (await other.get(room.path)).servers[0];
    await eventually("a URL", async () => (await server()).signInUrl);

    const back = await consent((await server()).signInUrl);
    assert.equal(back.origin, owner.url);
    const callback = new URL(back.pathname + back.search, other.url);
    assert.match((await visit(callback)).text, /^Signed in/);
    assert.equal((await visit(callback)).status, 404);
    await eventually("the server", async () => (await server()).state === "ready");
    assert.equal((await other.get(room.path)).generation, 1);

    await owner.stop();
    assert.equal(textOf(await other.post(`${room.path}/tools/crm__whoami`, {})), "person 1: read");
    await other.ok("DELETE", room.path);
    await other.room("a", { resolver: null, mcpServers: { crm: { url } } });
    assertRefused(await other.ask("POST", `${room.path}/start`), 409, "sign_in_required");
  }),
);
