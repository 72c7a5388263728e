// A sign-in is the room's, whichever node takes its callback or runs the room.
import assert from "node:assert/strict";
import { test } from "node:test";
import { RunningNode, assertRefused, eventually, textOf } from "../api/node.mjs";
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

test(
  "a sign-in is copied with its room, and made-up callbacks do not keep etcd writing",
  Cluster.play(async (cluster) => {
    const { scene, etcd } = cluster;
    const { url } = await Provider.start();
    const single = await RunningNode.start(scene);
    const crm = { url, required: false };
    const room = await single.room("a", { resolver: null, mcpServers: { crm } });
    await single.post(`${room.path}/start`);
    const signInUrl = async () => (await single.get(room.path)).servers[0].signInUrl;
    await eventually("a URL", signInUrl);
    const back = await consent(await signInUrl());
    assert.equal((await visit(back)).status, 200);
    await single.stop();
    const to = ["--etcd", etcd.members[0].url, "--rooms-dir", scene.path("shared")];
    assert.equal((await scene.run("migrate", "--state", scene.path("state"), ...to)).status, 0);

    const [node] = await cluster.grow(1);
    const revision = async () => Number((await etcd.ask("maintenance/status")).header.revision);
    const before = await revision();
    for (let i = 0; i < 10; i++)
      assert.equal((await visit(new URL(back.pathname + back.search, node.url))).status, 404);
    assert.equal(await revision(), before + 1);
    assert.equal(textOf(await node.post(`${room.path}/tools/crm__whoami`, {})), "person 1: read");
  }),
);
