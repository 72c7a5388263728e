// Who may ask for what.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { test } from "node:test";
import { Scene, assertExit } from "../commands/scene.mjs";
import { operations } from "./description.mjs";
import { ping, rawClient } from "./mcp.mjs";
import { RunningNode, assertRefused, withNode, withServer } from "./node.mjs";

const targetOf = (path, room) =>
  path.replace("{id}", room).replace("{file}", "main.js").replace(/{\w+}/, "1");

test(
  "each route opens to the tokens that the document names and a room token learns of no other room",
  withNode({}, async (node) => {
    const mine = await node.room("mine", { files: true });
    await node.room("theirs");
    for (const { method, path, security } of operations) {
      const ask = async (room, token) => {
        const { status, headers, text, stream } = await node.ask(method, targetOf(path, room), {
          token,
        });
        stream?.response.destroy();
        return { status, headers: { ...headers, date: "any" }, text };
      };
      const open = security.length === 0;
      const unguarded = path === "/v1/oauth/callback" ? 404 : 200;
      for (const token of [null, "wrong", node.token.slice(0, -1)])
        assert.equal((await ask("mine", token)).status, open ? unguarded : 401, path);
      if (open) continue;
      const { status } = await ask("mine", mine.token);
      const allowed = security.some((scheme) => scheme.roomToken);
      assert.equal(status !== 401 && status !== 403, allowed, `${method} ${path}: ${status}`);
      const theirs = await ask("theirs", mine.token);
      assert.equal(theirs.status, 403);
      assert.deepEqual(await ask("nobodys", mine.token), theirs);
      assert.deepEqual(await ask("nobodys", "wrong"), await ask("theirs", "wrong"));
    }
  }),
);

test(
  "P5: tokens are stored only as hashes and the state is private",
  withNode({}, async (node, scene) => {
    const { path, token } = await node.room("a");
    const rotated = (await node.post(`${path}/token`)).token;
    assert.equal(fs.statSync(scene.path("state")).mode & 0o777, 0o700);
    for (const name of fs.readdirSync(scene.path("state"))) {
      const file = scene.path(`state/${name}`);
      assert.equal(fs.statSync(file).mode & 0o777, 0o600, name);
      const found = [node.token, token, rotated].filter((t) => fs.readFileSync(file).includes(t));
      assert.deepEqual(found, name === "token" ? [node.token] : []);
    }
    assert(![node.token, token, rotated].some((each) => node.running.stderr.includes(each)));
  }),
);

test(
  "ROOMHOST_TOKEN is the admin token and no resolver inherits it",
  Scene.play(async (scene) => {
    scene.env.ROOMHOST_TOKEN = "from-the-environment";
    const script = `env > ${scene.path("env")}; echo '{"mcpServers":{}}'`;
    scene.configure({ resolver: { command: ["sh", "-c", script] } });
    const node = await RunningNode.start(scene);
    await node.post(`${(await node.room("a")).path}/start`);
    await node.stop();
    assert(!fs.existsSync(scene.path("state/token")));
    assert.match(fs.readFileSync(scene.path("env"), "utf8"), /^HOME=/m);
    assert.doesNotMatch(fs.readFileSync(scene.path("env"), "utf8"), /from-the-environment/);
  }),
);

for (const [how, method, suffix] of [
  ["replacing a token", "POST", "/token"],
  ["deleting a room", "DELETE", ""],
])
  test(
    `${how} ends all that the token has open`,
    withNode(withServer(), async (node, scene) => {
      const room = await node.room("a");
      const { path, token } = room;
      const events = await node.get(`${path}/events`, { token });
      const client = await rawClient(node, room);
      const { stream } = await client.ask("GET");
      const held = node.ask("POST", `${path}/tools/f__hold`, { token });
      await scene.seen("f", "tools/call");
      const upload = await node.socket();
      const head = node.head(`POST ${path}/reset`, "Content-Length: 2", "Expect: 100-continue");
      upload.write(head.replace(node.token, token));
      await upload.shows(/100 Continue/);

      await node.ok(method, path + suffix);
      await Promise.all([events.ended(), stream.ended(), upload.shows(/HTTP\/1.1 401/)]);
      assert((await held).status >= 400);
      if (suffix) await scene.seen("f", "notifications/cancelled");
      assertRefused(await node.ask("GET", path, { token }), 401, "unauthorized");
      const next = suffix ? await node.post(path + suffix) : await node.room("a");
      assertRefused(await client.ask("POST", ping, { token: next.token }), 404, "not_found");
      assert.equal(await node.metric("roomhost_mcp_sessions"), 0);
    }),
  );

test(
  "Host and Origin are held against their lists",
  withNode(
    { node: { allowedHosts: ["Rooms.Example"], allowedOrigins: ["https://app.example"] } },
    async (node) => {
      const ask = (headers, method = "GET") => node.ask(method, "/v1/rooms", { headers });
      for (const host of ["localhost", "127.0.0.1:1", "[::1]:7420", "rooms.example:443"])
        assert.equal((await ask({ host, origin: `http://${host}` })).status, 200, host);
      for (const host of ["other.example", "localhost.other.example", "x@localhost", "192.0.2.1"])
        assertRefused(await ask({ host, origin: `http://${host}` }), 403, "forbidden", /Hosts/);
      for (const origin of ["null", "https://other.example", "http://app.example"])
        assertRefused(await ask({ origin }), 403, "forbidden", /allowedOrigins/);
      const origin = "https://app.example";
      assert.equal((await ask({ origin })).headers["access-control-allow-origin"], origin);
      const own = "access-control-request-headers";
      const preflight = await ask({ origin, [own]: "mcp-param-region" }, "OPTIONS");
      assert.equal(preflight.status, 204);
      assert.match(preflight.headers["access-control-allow-headers"], /Mcp-Name.*mcp-param-region/);
    },
  ),
);

test(
  "workspaceRoot holds against dots and links also when a link is made later",
  withNode(
    (scene) => ({ workspaceRoot: scene.path("workspaces") }),
    async (node, scene) => {
      const root = scene.path("workspaces");
      const outside = scene.path("outside");
      for (const folder of [root, outside]) fs.mkdirSync(folder);
      fs.symlinkSync(outside, `${root}/link`);
      fs.symlinkSync(`${outside}/unmade`, `${root}/dangling`);
      const put = (workspace) => node.ask("PUT", "/v1/rooms/a", { body: { workspace } });
      const sly = ["../outside", "link/a", "no/../link", "dangling"].map((to) => `${root}/${to}`);
      for (const workspace of [outside, root, `${root}2`, "beside-the-config", ...sly])
        assertRefused(await put(workspace), 400, "invalid_config", /workspaceRoot|link/);

      assert.equal((await put("../workspaces/team/a")).body.workspace, `${root}/team/a`);
      fs.symlinkSync(outside, `${root}/team`);
      const started = await node.ask("POST", "/v1/rooms/a/start");
      assertRefused(started, 400, "invalid_config", /workspaceRoot/);
      assert.deepEqual(fs.readdirSync(outside), []);
    },
  ),
);

test(
  "a workspace may not overlap the private parts of the state folder",
  withNode({}, async (node, scene) => {
    fs.symlinkSync(scene.path("state"), scene.path("alias"));
    for (const name of ["", "state", "alias", "state/rooms", "state/rooms/b/sessions"]) {
      const body = { workspace: scene.path(name) };
      assertRefused(await node.ask("PUT", "/v1/rooms/a", { body }), 400, "invalid_config", /state/);
    }
    await node.room("a", { workspace: scene.path("state/workspaces/a") });
  }),
);

function makeCertificate(scene) {
  const [cert, key] = [scene.path("cert.pem"), scene.path("key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=node";
  const more = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key];
  execFileSync("openssl", [...request.split(" "), ...more], { stdio: "pipe" });
  return { flags: ["--tls-cert", cert, "--tls-key", key], ca: fs.readFileSync(cert) };
}

test(
  "TLS carries requests and streams and SIGHUP renews the certificate",
  Scene.play(async (scene) => {
    scene.configure(withServer()(scene));
    const node = await RunningNode.start(scene, makeCertificate(scene));
    assert.match(node.url, /^https:/);
    const { path } = await node.room("a");
    const events = await node.get(`${path}/events`);
    const text = "x".repeat(3 << 20);
    assert.equal((await node.post(`${path}/tools/f__say`, { text })).content[0].text, text);
    await events.find({ type: "call.ended" });
    const plain = await node.socket();
    plain.write(node.head("GET /healthz"));
    await plain.ended();
    assert.doesNotMatch(plain.received, /HTTP/);

    makeCertificate(scene);
    await node.reload();
    const flags = ["--url", node.url, "--state", scene.path("state")];
    assertExit(await scene.run("rooms", "list", ...flags), 1, /certificate/);
    const listed = await scene.run("rooms", "list", ...flags, "--ca-file", scene.path("cert.pem"));
    assert.match(listed.stdout, /^a +live/m);
    await node.stop();
  }),
);

test(
  "the node listens beyond loopback without TLS only when told to",
  Scene.play(async (scene) => {
    scene.configure({});
    // A network of its own, which nothing else can reach.
    const options = { listen: "0.0.0.0:0", wrapper: ["unshare", "--map-root-user", "--net"] };
    assertExit(await RunningNode.launch(scene, options).ended(), 2, /--allow-plaintext/);
    const flags = ["--tls-cert", "missing.pem", "--tls-key", "missing.pem"];
    assertExit(await RunningNode.launch(scene, { flags }).ended(), 2, /missing.pem: No such/);
    assert(!fs.existsSync(scene.path("state")));
    await (await RunningNode.start(scene, { ...options, flags: ["--allow-plaintext"] })).stop();
  }),
);
