// Cloning into an empty workspace, from real git behind HTTP.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { RunningNode, assertRefused, eventually, withNode } from "../api/node.mjs";
import { Room, sh } from "./workspace.mjs";

const secret = "planted-0123456789";
const headers = { Authorization: `Bearer ${secret}` };

/** Serves `origin`, which has a default branch, the branch `next`, the tag `v1` and a pull request. */
const withOrigin = (body) =>
  withNode({}, async (node, scene) => {
    sh(scene.root, `git init -qb main origin; cd origin; commit() { echo $1 > f; git add f; git commit -qm $1; }
      commit tagged; git tag v1; git checkout -qb next; commit next; git checkout -q --detach; commit pull; git update-ref refs/pull/1/head HEAD
      git checkout -q main; commit main`);
    const origin = { requests: [], stalled: 0 };
    const server = createServer((request, response) => {
      const { pathname, search } = new URL(request.url, origin.url);
      const { authorization, "content-type": type } = request.headers;
      origin.requests.push({ pathname, commandLines: scene.processes().join() });
      if (pathname.startsWith("/stall")) return origin.stalled++;
      if (pathname.startsWith("/moved")) return response.writeHead(302, { location: `/elsewhere/info/refs${search}` }).end();
      if (![headers.Authorization, `Basic ${btoa(`user:${secret}`)}`].includes(authorization))
        return response.writeHead(403, { "content-type": "text/plain" }).end(`${authorization} is wrong`);
      const env = { GIT_PROJECT_ROOT: scene.root, GIT_HTTP_EXPORT_ALL: "1", PATH_INFO: pathname, QUERY_STRING: search.slice(1), REQUEST_METHOD: request.method, CONTENT_TYPE: type, PATH: process.env.PATH };
      const backend = execFile("git", ["http-backend"], { env, encoding: "buffer" }, (_, output) => {
        const end = output.indexOf("\r\n\r\n");
        const head = Object.fromEntries(`${output.subarray(0, end)}`.split("\r\n").map((line) => line.split(": ")));
        response.writeHead(parseInt(head.Status ?? "200"), head).end(output.subarray(end + 4));
      });
      request.pipe(backend.stdin.on("error", () => {}));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    origin.url = `http://127.0.0.1:${server.address().port}`;
    try {
      await body(origin, node, scene);
    } finally {
      server.close().closeAllConnections();
    }
  });

test(
  "W6: a repository is cloned once, and its credential is in no file, argument list or answer",
  withOrigin(async (origin, node, scene) => {
    const url = `${origin.url}/origin`;
    const resolver = (repository) => ({ command: ["printenv", "ANSWER"], env: { ANSWER: JSON.stringify({ mcpServers: {}, repository }) } });
    const cases = [
      ["main", { repository: { url, headers } }],
      ["main", { repository: { url: url.replace("//", `//user:${secret}@`) } }],
      ["next", { repository: { url, headers, ref: "next" } }],
      ["next", { repository: { url, headers, ref: "refs/heads/next" } }],
      ["tagged", { repository: { url, headers, ref: "v1" } }],
      ["tagged", { repository: { url, headers, ref: sh(scene.path("origin"), "git rev-parse v1").trim() } }],
      ["pull", { repository: { url, headers, ref: "refs/pull/1/head" } }],
      ["main", { repository: { url: scene.path("origin") } }],
      ["next", { repository: { url: "/nowhere" }, resolver: resolver({ url, headers, ref: "next" }) }],
      ["main", { repository: { url, headers }, resolver: resolver({ url: "/nowhere", name: "its own", id: 7 }) }],
    ];
    for (const [i, [content, spec]] of cases.entries()) {
      const room = await Room.put(node, `r${i}`, spec);
      await room.post("/start");
      assert.equal(room.sh("cat f; ls -A; git status --porcelain; find .git -type f -links +1"), `${content}\n.git\nf\n`, JSON.stringify(spec));
      assert.doesNotMatch(JSON.stringify([room.tree({ skip: [] }), await room.get("/spec")]), new RegExp(`${secret}|${btoa(`user:${secret}`)}`));
    }
    assert(origin.requests.every(({ commandLines }) => commandLines.includes("clone") && !commandLines.includes(secret)));
    assert.equal(sh(scene.path("workspaces/r2"), "git branch --show-current; git remote get-url origin"), `next\n${url}\n`);

    const asked = origin.requests.length;
    await node.post("/v1/rooms/r0/retire");
    await node.post("/v1/rooms/r0/start");
    const filled = await Room.put(node, "filled", cases[0][1]);
    await filled.put("own", "x");
    await filled.post("/start");
    assert.deepEqual([origin.requests.length, Object.keys(filled.tree())], [asked, ["own"]]);
    assert(!node.running.stderr.includes(secret));
  }),
);

test(
  "W6: a clone that fails, is late, is retired or is killed leaves an empty workspace for the next",
  withOrigin(async (origin, node, scene) => {
    const url = `${origin.url}/origin`;
    const room = await Room.put(node, "a");
    for (const [repository, detail, limits] of [
      [{ url, headers: { Authorization: "Bearer wrong-token" } }, /\*\*\* is wrong.*403/],
      [{ url, headers, ref: "absent" }, /absent/],
      [{ url: `${origin.url}/absent`, headers }, /not found/],
      [{ url: `${origin.url}/moved`, headers }, /302/],
      [{ url: `${origin.url}/stall` }, /cloneTimeoutMs/, { cloneTimeoutMs: 200 }],
    ]) {
      await node.room("a", { repository, limits });
      assertRefused(await room.ask("POST", "/start"), 502, "repository_failed", detail);
      assert.deepEqual(fs.readdirSync(room.workspace), []);
    }
    assert(!origin.requests.some(({ pathname }) => pathname.startsWith("/elsewhere")));

    await node.room("a", { repository: { url: `${origin.url}/stall` } });
    const stall = async () => {
      const before = origin.stalled;
      room.ask("POST", "/start").catch(() => {});
      await eventually("git's request", () => origin.stalled > before);
    };
    await stall();
    await room.post("/retire");
    assert.deepEqual([fs.readdirSync(room.workspace), scene.processes().length], [[], 1]);
    await stall();
    await node.kill();
    await (await RunningNode.start(scene)).room("a", { repository: { url, headers } });
    await room.post("/start");
    assert.deepEqual(fs.readdirSync(room.workspace), [".git", "f"]);

    for (const repository of [{}, { url: "ext::sh" }, { url: "--upload-pack=x" }, { url: `${url}?token=x` }, { url, ref: "--orphan" }, { url, header: {} }])
      assertRefused(await room.ask("PUT", "", { body: { workspace: room.workspace, repository } }), 400, "invalid_config", /repository/);
  }),
);
