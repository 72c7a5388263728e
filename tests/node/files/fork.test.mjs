// Making a room from another.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { ofType } from "../api/journal.mjs";
import { RunningNode, assertRefused, withNode } from "../api/node.mjs";
import { Room, sh, treeOf, withCheckpoints } from "./workspace.mjs";

const withRoom = (body, spec) => withNode(withCheckpoints(), async (node, scene) => body(await Room.put(node, "a", spec), node, scene));

test(
  "W4: a fork has its own files, repositories and conversation, and outlives its parent",
  withRoom(
    async (room, node, scene) => {
      sh(scene.root, "git init -q library; cd library; touch l; git add .; git commit -qm l");
      room.sh(`git init -q; echo built > .gitignore; touch built; git -c protocol.file.allow=always submodule -q add ${scene.path("library")} sub
        git add .; git commit -qm first; git worktree add -q ${scene.path("other")}; git init -q nested; touch .git/index.lock`);
      await room.turn("echo 1 > f");
      await room.turn("echo 2 > f");
      const parent = room.tree({ skip: [] });

      const fork = await room.fork("b", { turn: 1, spec: { labels: { kind: "fork" }, limits: { tools: 9 }, agent: { instructions: "own" } } });
      assert.deepEqual([fork.atTurn, fork.sh("cat f; ls")], [1, "1\nf\nnested\nsub\n"]);
      assert.deepEqual(await fork.get("/spec"), {
        workspace: fork.workspace,
        files: true,
        labels: { kind: "fork" },
        limits: { servers: 5, tools: 9 },
        agent: { env: { KEY: "***" }, instructions: "own" },
      });
      assert.equal((await fork.ask("GET", "/files/f", { token: fork.token })).status, 200);
      assertRefused(await room.ask("GET", "", { token: fork.token }), 403, "forbidden");
      assertRefused(await fork.ask("GET", "", { token: room.token }), 403, "forbidden");
      for (const each of [room, fork]) {
        const [{ parent, child, atTurn }, ...more] = ofType(await each.journal(), "forked");
        assert.deepEqual([parent, child, atTurn, more], ["a", "b", 1, []]);
      }
      assert.equal(fork.sh("find . -type f -links +1"), "");

      fork.sh("git add f; git commit -qm second; git -C sub commit -q --allow-empty -m second; git -C nested commit -q --allow-empty -m n; git worktree prune; git gc -q");
      await fork.turn("echo 3 > f");
      assert.deepEqual(room.tree({ skip: [] }), parent);
      assert.deepEqual([(await room.fork("c")).atTurn, (await fork.fork("d", { turn: 0 })).sh("cat f")], [2, "1\n"]);

      await room.ask("DELETE", "");
      fs.rmSync(room.workspace, { recursive: true });
      await node.stop();
      await RunningNode.start(scene);
      assert.equal(fork.sh("git fsck --no-dangling; git log --format=%s; git -C sub log --format=%s"), "second\nfirst\nsecond\nl\n");
      assert.deepEqual(await fork.history(), ["echo 1 > f", "echo 3 > f"]);
      await fork.post("/rewind", { turn: 0 });
      assert.deepEqual([fork.sh("cat f"), await fork.history()], ["1\n", ["echo 1 > f"]]);
    },
    { files: true, labels: { customer: "acme" }, limits: { servers: 5 }, agent: { env: { KEY: "secret" } } },
  ),
);

test(
  "W4: a fork resolves for itself, and takes no sign-in",
  withRoom(async (room, node, scene) => {
    const asked = scene.path("asked");
    await node.room("a", { resolver: { command: ["sh", "-c", `cat >> ${asked}; echo '{"mcpServers":{}}'`] } });
    await room.turn("true");
    sh(scene.root, "mkdir -p state/rooms/.sign-ins/{a,b}; touch state/rooms/.sign-ins/{a,b}/token");
    await (await room.fork("b")).turn("true");
    assert.deepEqual(fs.readFileSync(asked, "utf8").match(/"room":"\w+"/g), ['"room":"a"', '"room":"b"']);
    assert.deepEqual(Object.keys(treeOf(scene.path("state/rooms/.sign-ins"))), ["a", "a/token"]);
  }),
);

test(
  "W4: a .git that points elsewhere is refused, and the fork leaves nothing",
  withRoom(async (room, node, scene) => {
    const other = scene.path("other");
    sh(scene.root, "git init -q other; git -C other commit -q --allow-empty -m other");
    await room.turn("mkdir sub; touch sub/f");
    for (const pointer of [
      `echo 'gitdir: ${other}/.git' > .git`,
      "echo 'gitdir: ../../other/.git' > .git",
      `echo 'gitdir: ${room.workspace}/.git' > sub/.git; git init -q`,
      `ln -s ${other}/.git .git`,
      `git init -q; echo ${other}/.git/objects > .git/objects/info/alternates`,
      `git init -q; echo ${other}/.git > .git/commondir`,
      `git init -q; git config core.worktree ${room.workspace}`,
      `git init -q; git config core.hooksPath ${room.workspace}/hooks`,
      `git init -q; git config include.path ${other}/.git/config`,
      `git init -q; rm -r .git/refs; ln -s ${other}/.git/refs .git/refs`,
      `git init -q; ln -s ../../.. .git/up; echo 'gitdir: ../.git/up/other/.git' > sub/.git`,
    ]) {
      room.sh(`rm -rf .git sub/.git; ${pointer}`);
      const answer = await room.ask("POST", "/fork", { body: { id: "b", workspace: scene.path("b") } });
      assertRefused(answer, 409, "unsupported", /points elsewhere/);
      assert.deepEqual([fs.readdirSync(scene.path("b")), fs.readdirSync(scene.path("state/rooms")).sort()], [[], [".checkpoints", "a"]]);
      assertRefused(await node.ask("GET", "/v1/rooms/b"), 404, "not_found");
    }
  }),
);

test(
  "W4: a fork that cannot be made changes nothing",
  withRoom(async (room, node, scene) => {
    await room.turn("touch f");
    sh(scene.root, "mkdir full; touch full/.hidden; ln -s workspaces/a alias");
    const before = room.tree();
    for (const [more, status, code, detail] of [
      [{ id: "a" }, 412, "already_exists"],
      [{ id: "../x" }, 400, "invalid_request"],
      [{ workspace: undefined }, 400, "invalid_request"],
      [{ workspace: scene.path("full") }, 409, "conflict", /not empty/],
      [{ workspace: room.workspace }, 409, "conflict", /parent/],
      [{ workspace: scene.path("alias/inside") }, 409, "conflict", /parent/],
      [{ workspace: scene.path("state/rooms/x") }, 400, "invalid_config", /state folder/],
      [{ turn: 2 }, 404, "not_found"],
      [{ spec: { limit: {} } }, 400, "invalid_config", /limit/],
      [{ spec: { workspace: "/x" } }, 400, "invalid_request"],
    ])
      assertRefused(await room.ask("POST", "/fork", { body: { id: "b", workspace: scene.path("b"), ...more } }), status, code, detail);
    assert.deepEqual([room.tree(), Object.keys(treeOf(scene.path("full")))], [before, [".hidden"]]);

    const rivals = ["b", "b", "c"].map((id) => room.ask("POST", "/fork", { body: { id, workspace: scene.path("b") } }));
    assert.equal((await Promise.all(rivals)).filter(({ status }) => status === 201).length, 1);
    assert.deepEqual(treeOf(scene.path("b")), before);

    await node.room("a", { agent: { kind: "acp", command: ["true"], baseUrl: "" } });
    assertRefused(await room.ask("POST", "/fork", { body: { id: "d", workspace: scene.path("d") } }), 409, "unsupported", /"acp"/);
  }),
);
