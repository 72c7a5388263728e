// Signing in on a node: the event, the callback, and whose the tokens are.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { assertExit, until } from "../commands/scene.mjs";
import { RunningNode, assertRefused, eventually, textOf, withNode } from "../api/node.mjs";
import { assertHidden, recordsOf } from "./files.mjs";
import { Provider, consent, signIn, visit } from "./provider.mjs";

const withProvider = (body, config = {}) =>
  withNode(config, async (node, scene) => body(node, scene, await Provider.start()));

/** A room with the provider as `crm`. It goes on with whichever node the scene has. */
async function roomOf(scene, id, provider, server, spec) {
  const room = await scene.node.room(id, {
    mcpServers: { crm: { url: provider.url, ...server } },
    ...spec,
  });
  const events = await scene.node.get(`${room.path}/events`);
  let taken = 0;
  const offers = () => events.events.filter(({ type }) => type === "sign_in");
  return Object.assign(room, {
    events,
    offers,
    status: () => scene.node.get(room.path),
    ask: (tool = "whoami") =>
      scene.node.ask("POST", `${room.path}/tools/crm__${tool}`, { body: {} }),
    call: async (tool = "whoami") =>
      textOf(await scene.node.post(`${room.path}/tools/crm__${tool}`, {})),
    async nextUrl() {
      await until(
        () => "a sign_in event",
        () => offers().length > taken,
      );
      return offers()[taken++].url;
    },
    comesUp: () =>
      eventually("the server", async () => (await room.status()).servers[0]?.state === "ready"),
    async signIn() {
      assertRefused(await room.ask(), 409, "sign_in_required", /server "crm" needs a sign-in/);
      assert.equal((await signIn(await room.nextUrl())).status, 200);
      await room.comesUp();
      return room;
    },
  });
}

const signedInRoom = async (...setup) => (await roomOf(...setup)).signIn();

test(
  "a required server fails the start and its sign-in then starts the room",
  withProvider(async (node, scene, provider) => {
    const room = await roomOf(scene, "a.b", provider);
    for (let i = 0; i < 2; i++)
      assertRefused(await node.ask("POST", `${room.path}/start`), 409, "sign_in_required");
    const url = await room.nextUrl();
    assert.equal(await room.nextUrl(), url);
    assert.equal(provider.asked("/register").length, 1);
    const { state, lastError } = await room.status();
    assert.deepEqual([state, lastError.code], ["idle", "sign_in_required"]);

    const back = await consent(url);
    assert.equal(back.origin + back.pathname, `${node.url}/v1/oauth/callback`);
    assert.match(back.searchParams.get("state"), /^a\.b\./);
    assert.equal((await visit(back, { method: "HEAD" })).status, 404);
    const pages = await Promise.all([visit(back), visit(back)]);
    assert.deepEqual(pages.map(({ status }) => status).sort(), [200, 404]);
    await room.comesUp();
    assert.equal(await room.call(), "person 1: read");
    assert.equal(provider.grants("authorization_code").length, 1);
    assert(!node.running.stderr.includes(back.searchParams.get("state")));
  }),
);

test(
  "an optional server shows its URL and comes up by itself",
  withProvider(async (node, scene, provider) => {
    const room = await roomOf(scene, "a", provider, { required: false });
    await node.post(`${room.path}/start`);
    const url = await room.nextUrl();
    const failures = () => room.events.events.filter((event) => event.state === "failed").length;
    await until(
      () => "the server to be left alone",
      () => failures() >= 1,
    );
    const [server] = (await room.status()).servers;
    assert.deepEqual(
      [server.state, server.error.code, server.signInUrl],
      ["failed", "sign_in_required", url],
    );
    await signIn(url);
    await room.comesUp();
    const { generation, servers } = await room.status();
    assert.deepEqual([generation, servers[0].signInUrl, room.offers().length], [1, undefined, 1]);

    provider.revokeAll();
    await room.signIn();
    assert.equal(await room.call(), "person 2: read");
  }),
);

test(
  "the callback takes only the answer that it waits for and shows text as text",
  withProvider(async (node, scene, provider) => {
    const [a, b] = [await roomOf(scene, "a", provider), await roomOf(scene, "b", provider)];
    await b.ask();
    async function answered(change) {
      await a.ask();
      const back = await consent(await a.nextUrl());
      change(back.searchParams, back.searchParams.get("state"));
      return visit(back);
    }
    const wrongStates = [(s) => `${s}x`, (s) => `b${s.slice(1)}`, (s) => `../${s}`, () => ""];
    for (const wrong of wrongStates)
      assert.equal(
        (await answered((query, state) => query.set("state", wrong(state)))).status,
        404,
      );
    assert.equal((await answered((query, state) => query.append("state", state))).status, 404);
    assert.equal((await answered((query) => query.delete("iss"))).status, 403);
    assert.equal((await answered((query) => query.set("iss", `${provider.issuer}/`))).status, 403);
    const page = await answered((query) => query.set("error", "<script>alert(1)</script>"));
    assert.match(page.text, /<script>/);
    assert.equal(page.headers.get("content-type"), "text/plain; charset=utf-8");
    assert.equal(page.headers.get("x-content-type-options"), "nosniff");
    assert.deepEqual(provider.asked("/token"), []);
  }),
);

test(
  "tokens are one room's alone and outlast a restart and a reset but not the room [P7]",
  withProvider(async (node, scene, provider) => {
    const state = scene.path("state");
    const a = await signedInRoom(scene, "a", provider);
    const b = await roomOf(scene, "b", provider);
    assertRefused(await b.ask(), 409, "sign_in_required");
    const waiting = await consent(await b.nextUrl());
    await node.stop();
    const logs = [node.running.stderr];

    node = await RunningNode.start(scene);
    assert.equal((await visit(new URL(waiting.pathname + waiting.search, node.url))).status, 200);
    await node.post(`${a.path}/reset`);
    assert.deepEqual([await a.call(), await b.call()], ["person 1: read", "person 2: read"]);
    assertHidden(
      provider.secrets,
      state,
      ...logs,
      node.running.stderr,
      JSON.stringify(a.events.events),
    );

    await node.post(`${b.path}/retire`);
    fs.copyFileSync(recordsOf(state, "a")[0], recordsOf(state, "b")[0]);
    assertRefused(await b.ask(), 409, "sign_in_required");

    await node.ok("DELETE", a.path);
    assert.deepEqual(fs.readdirSync(`${state}/rooms/.sign-ins`), ["b"]);
    assertRefused(await (await roomOf(scene, "a", provider)).ask(), 409, "sign_in_required");
  }),
);

test(
  "a token that arrives after its room was deleted is not kept [P7]",
  withProvider(async (node, scene, provider) => {
    const room = await roomOf(scene, "a", provider);
    await room.ask();
    let again;
    provider.beforeToken = async () => {
      await node.ok("DELETE", room.path);
      again = await roomOf(scene, "a", provider);
    };
    assert.match((await signIn(await room.nextUrl())).text, /^Not signed in/);
    assert.deepEqual(recordsOf(scene.path("state"), ""), []);
    assertRefused(await again.ask(), 409, "sign_in_required");
  }),
);

test(
  "the operator's key opens the tokens and another key loses none",
  withProvider(async (node, scene, provider) => {
    async function restartWith(key) {
      await scene.node.stop();
      scene.env.ROOMHOST_SIGN_IN_KEY = key;
      return RunningNode.start(scene);
    }
    await restartWith("1".repeat(32));
    const room = await signedInRoom(scene, "a", provider);
    await restartWith("2".repeat(32));
    assertRefused(await room.ask(), 409, "sign_in_required");
    await restartWith("1".repeat(32));
    assert.equal(await room.call(), "person 1: read");
    assert(!fs.existsSync(scene.path("state/sign-in.key")));
    scene.env.ROOMHOST_SIGN_IN_KEY = "short";
    assertExit(await RunningNode.launch(scene).ended(), 2, /at least 32/);
  }),
);

test(
  "calls that are refused together share one refresh and each runs once",
  withProvider(async (node, scene, provider) => {
    const room = await signedInRoom(scene, "a", provider);
    let runs = 0;
    provider.beforeMcp = ({ method }) => void (runs += method === "tools/call");
    provider.expireAccess();
    const answers = await Promise.all(Array.from({ length: 20 }, () => room.call()));
    assert.deepEqual(answers, Array(20).fill("person 1: read"));
    assert.deepEqual([runs, provider.grants("refresh_token").length], [20, 1]);
  }),
);

test(
  "a step-up leaves the server up and one that is never enough comes to an end",
  withProvider(async (node, scene, provider) => {
    const room = await signedInRoom(scene, "a", provider);
    assertRefused(await room.ask("write"), 409, "sign_in_required", /more scopes.*did not run/);
    const url = await room.nextUrl();
    assert.equal(await room.call(), "person 1: read");
    assert.equal((await room.status()).servers[0].signInUrl, url);
    await signIn(url);
    assert.equal(await room.call("write"), "person 2: read write");

    let scope = "write";
    provider.beforeMcp = () =>
      provider.challenge(403, `error="insufficient_scope", scope="${scope}"`);
    assertRefused(await room.ask(), 502, "server_failed", /HTTP 403/);
    scope = "more";
    await room.ask();
    await signIn(await room.nextUrl());
    scope = "most";
    assertRefused(await room.ask(), 502, "server_failed", /three sign-ins/);
  }),
);

test(
  "neither a token that a server repeats nor a client's secret is shown [P5]",
  withProvider(async (node, scene, provider) => {
    provider.clients.set("m", { client_id: "m", client_secret: "the-secret" });
    const oauth = { grant: "client_credentials", clientId: "m", clientSecret: "the-secret" };
    const room = await roomOf(scene, "a", provider, { oauth });
    await room.call();
    const shown = [];
    for (const status of [200, 500]) {
      provider.beforeMcp = ({ id }, { headers: { authorization: message } }) => [
        status,
        status === 200 ? { jsonrpc: "2.0", id, error: { code: 1, message } } : message,
      ];
      shown.push((await room.ask()).text);
      assert.match(shown.at(-1), /Bearer \*\*\*/);
    }
    const spec = await node.get(`${room.path}/spec`);
    assert.deepEqual(spec.mcpServers.crm.oauth, { ...oauth, clientSecret: "***" });
    assertHidden(provider.secrets, scene.path("state"), ...shown, node.running.stderr);
  }),
);

test(
  "a sandboxed server sees neither the tokens nor the key [P7]",
  withProvider(async (node, scene, provider) => {
    await signedInRoom(scene, "a", provider);
    const [record] = recordsOf(scene.path("state"), "a");
    const args = [
      "-c",
      `find ${scene.root} -name sign-in.key -o -name ${basename(record)} -o -name roomhost.json >&2`,
    ];
    async function seenBy(id, sandbox) {
      const { path } = await node.room(id, {
        mcpServers: { look: { command: "sh", args } },
        sandbox,
      });
      return (await node.ask("POST", `${path}/start`)).body.detail.match(/[^/\s]+(?=\s|$)/g);
    }
    const secret = (name) => ["sign-in.key", basename(record)].includes(name);
    assert.equal((await seenBy("open", false)).filter(secret).length, 2);
    const confined = await seenBy("confined", { read: [scene.root] });
    assert(confined.includes("roomhost.json") && !confined.some(secret), confined.join());
  }),
);

test(
  "node.publicUrl is where browsers are sent back to",
  withProvider(
    async (node, scene, provider) => {
      const room = await roomOf(scene, "a", provider);
      await room.ask();
      const back = await consent(await room.nextUrl());
      assert.equal(back.origin + back.pathname, "https://rooms.example/x/v1/oauth/callback");
      assert.equal(JSON.parse(provider.asked("/register")[0].text).application_type, "web");
      const options = { token: null, headers: { host: "rooms.example" } };
      assert.match(await node.get(`/v1/oauth/callback${back.search}`, options), /^Signed in/);
    },
    { node: { publicUrl: "https://rooms.example/x/" } },
  ),
);
