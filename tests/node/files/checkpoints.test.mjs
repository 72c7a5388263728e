// What a checkpoint records, the diffs between checkpoints, and how long they are kept.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { assertSound, ofType } from "../api/journal.mjs";
import { assertRefused, atOnce, eventually, withNode } from "../api/node.mjs";
import { dice } from "../commands/dice.mjs";
import { inCheckout } from "../commands/scene.mjs";
import { Room, bytesIn, sh, treeOf, withCheckpoints, withRoom } from "./workspace.mjs";

const lines = ({ files }) => files.map((file) => `${file.status} ${file.oldPath ? `${file.oldPath} > ` : ""}${file.path} +${file.additions} -${file.deletions}`);

test(
  "each turn has its diff, and the journal lists its files before its end",
  withRoom(async (room, node, scene) => {
    room.sh("seq 100 > moved; echo a > kept; echo b > gone; echo c > linked");
    assert.deepEqual(await room.get("/diff"), { files: [], patch: "" });
    await room.turn(String.raw`mv moved new; echo 101 >> new; rm gone linked; ln -s kept linked; printf '\0\1' > binary; chmod +x kept; printf 'caf\xe9\n' > latin`);
    await room.put("between", "put\n");
    await room.turn("echo more >> kept");
    await room.turn("true");

    const first = await room.get("/turns/1/diff");
    assert.deepEqual(lines(first), ["added binary +0 -0", "deleted gone +0 -1", "modified kept +0 -0", "added latin +1 -0", "modified linked +1 -1", "renamed moved > new +1 -0"]);
    assert.equal(first.files[0].binary, true);
    assert.match(first.patch, /rename from moved\nrename to new\n[^]*\+101\n/);
    assert.doesNotMatch(first.patch, /\uFFFD/);
    assert.match((await room.patch("/turns/1/diff")).toString("latin1"), /\+café\n/);
    assert.deepEqual(await room.get("/turns/1/diff?patch=false"), { files: first.files });
    assert.deepEqual(lines(await room.get("/turns/2/diff")), ["modified kept +1 -0"]);
    assert.deepEqual(lines(await room.get("/diff?from=1&to=2")), ["added between +1 -0", "modified kept +1 -0"]);
    assert.deepEqual(lines(await room.get("/diff?from=2&to=1")), ["deleted between +0 -1", "modified kept +0 -1"]);
    room.sh("echo now > now");
    assert.deepEqual(lines(await room.get("/diff?from=3")), ["added now +1 -0"]);

    const entries = await room.journal();
    assertSound(entries);
    const changed = ofType(entries, "files.changed");
    assert.deepEqual([changed.map(({ turn }) => turn), changed[0].files], [[1, 2], first.files]);
    for (const { seq } of changed) assert.equal(entries[seq].type, "turn.ended");

    sh(scene.root, "mkfifo gate");
    await room.post("/turns", { prompt: `echo half > running; cat ${scene.path("gate")}` }, atOnce);
    await eventually("the turn's file", () => fs.existsSync(`${room.workspace}/running`));
    assert.deepEqual((await room.get("/turns/4/diff")).files.map(({ path }) => path), ["running"]);
    assertRefused(await room.ask("GET", "/diff?to=4"), 409, "busy");
    assertRefused(await room.ask("POST", "/rewind", { body: { turn: 1 } }), 409, "busy");
    await room.post("/cancel");
    await eventually("the end", async () => (await room.get("/turns/4")).status !== "running");
    assert.deepEqual(lines(await room.get("/diff?from=3&to=4")), ["added now +1 -0", "added running +1 -0"]);

    for (const rest of ["/turns/9/diff", "/turns/0/diff", "/diff?from=9", "/diff?to=9"]) assertRefused(await room.ask("GET", rest), 404, "not_found");
    for (const rest of ["/diff?from=-1", "/diff?to=x", "/diff?form=1"]) assertRefused(await room.ask("GET", rest), 400, "invalid_request");
    await node.room("a", { limits: { diffBytes: 100 } });
    assertRefused(await room.ask("GET", "/diff"), 413, "limit_exceeded", /diffBytes/);
    await node.room("a", { checkpoints: false });
    assertRefused(await room.ask("GET", "/diff"), 409, "unsupported", /"checkpoints": true/);
  }),
);

test(
  "W2: nothing of the workspace's git is written, run or obeyed, and a nested repository's files count",
  withRoom(async (room, node, scene) => {
    const trap = `touch ${scene.path("trap")}`;
    room.sh(`git init -q; echo one > tracked; git add .; git commit -qm one; git init -q nested; echo one > nested/file
      echo '* filter=trap text eol=crlf diff=trap ident' > .gitattributes; echo excluded > .git/info/exclude
      for key in core.fsmonitor filter.trap.clean filter.trap.smudge diff.trap.textconv diff.external; do git config $key '${trap}'; done
      git config core.filemode false; git config core.worktree /nowhere
      for hook in post-checkout post-index-change; do printf '#!/bin/sh\\n${trap}' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done
      mkdir piped; mkfifo piped/.gitignore; echo '*' > ${scene.path("all")}; ln -s ${scene.path("all")} nested/.gitignore`);
    const stamps = () => room.sh("find .git nested/.git -printf '%p %C@\\n' | sort");
    const [before, git] = [room.tree(), stamps()];
    await room.turn(String.raw`printf 'a\r\nb\n$Id$' > tracked; echo two > nested/file; echo x > excluded; echo x > piped/x; chmod 700 tracked`);
    const after = room.tree();
    assert.deepEqual((await room.get("/turns/1/diff")).files.map(({ path }) => path), ["excluded", "nested/file", "piped/x", "tracked"]);
    await room.post("/rewind", { turn: 0 });
    assert.deepEqual(room.tree(), before);
    await room.post("/rewind", { turn: 1 });
    assert.deepEqual([room.tree(), stamps(), fs.existsSync(scene.path("trap"))], [after, git, false]);
  }),
);

test(
  "W2: .gitignore files leave out just what git does, however they were saved",
  withRoom(async (room, node, scene) => {
    const below = dice(17);
    const pick = (from) => from[below(from.length)];
    const names = ["a", "b", "ab", "a.log", "b.o", "#x", "!y", "c d", "e ", "É", "[a]"];
    const globs = ["a", "b", "*", "**", "a*", "*.log", "*.[oa]", "?b", "[!a]*", "\\#x", "#x", "\\!y", "c d", "e\\ ", "a  ", "É", "\\[a]", "[[:upper:]]"];
    const rule = () => pick(["", "", "!"]) + pick(["", "", "/"]) + Array.from({ length: pick([1, 1, 2, 3]) }, () => pick(globs)).join("/") + pick(["", "", "/"]);
    const fill = (folder, depth) => {
      fs.mkdirSync(folder, { recursive: true });
      const rules = Array.from({ length: 1 + below(4) }, rule).join(pick(["\n", "\r\n"]));
      if (depth === 0 || below(3) === 0) fs.writeFileSync(`${folder}/.gitignore`, pick(["", "\uFEFF"]) + rules + pick(["", "\n"]));
      for (const name of names)
        if (depth < 3 && below(5) === 0) fill(`${folder}/${name}`, depth + 1);
        else if (below(2) === 0) fs.writeFileSync(`${folder}/${name}`, "");
    };
    await room.turn("true");
    for (let i = 0; i < 150; i++) fill(`${room.workspace}/case${i}`, 0);
    const ofGit = room.sh(`export GIT_DIR=${scene.path("git")} GIT_WORK_TREE=.; git init -q; git ls-files -oz --exclude-standard`);
    const wanted = `${Buffer.from(ofGit, "latin1")}`.split("\0").slice(0, -1).sort();
    assert(wanted.length > 1000 && wanted.length < room.sh("find . -type f").split("\n").length - 500);
    const recorded = (await room.get("/diff?patch=false")).files.map(({ path }) => path);
    const only = (one, other) => one.filter((path) => !other.includes(path));
    const [extra, missing] = [only(recorded, wanted), only(wanted, recorded)];
    const rulesOf = (path = "none") => room.sh(`grep -r --include=.gitignore '' ${path.split("/")[0]} || true`);
    assert.deepEqual({ extra, missing }, { extra: [], missing: [] }, `${extra} | ${missing}\n${rulesOf(extra[0] ?? missing[0])}`);
  }),
);

test(
  "W2: a file over the limit is named once, is in no diff, and outlives a rewind",
  withRoom(
    async (room) => {
      room.sh("echo small > grows; truncate -s 2000 shrinks");
      await room.turn("truncate -s 1001 large; truncate -s 1000 fits");
      await room.turn("truncate -s 2000 grows; truncate -s 1 shrinks");
      const notices = ofType(await room.journal(), "notice").map(({ turn, code, detail }) => [turn, code, detail.split(": ").at(-1)]);
      assert.deepEqual(notices, [[1, "not_recorded", "large, shrinks"], [2, "not_recorded", "grows"]]);
      assert.deepEqual(lines(await room.get("/diff")), ["added fits +0 -0"]);
      assertRefused(await room.ask("POST", "/rewind", { body: { turn: 0 } }), 409, "conflict", /"grows" is in no checkpoint/);
      room.sh("rm grows");
      await room.post("/rewind", { turn: 0 });
      assert.deepEqual(Object.keys(room.tree()), ["grows", "large", "shrinks"]);
    },
    { limits: { checkpointFileBytes: 1000 } },
  ),
);

test(
  "W2: an edit that keeps a file's size and time is seen, and a lost cache costs nothing",
  withRoom(async (room, node, scene) => {
    await room.turn("echo 1 > f; touch -d @1000 f");
    await room.turn("true");
    await room.turn("echo 2 > f; touch -d @1000 f");
    assert.deepEqual(lines(await room.get("/turns/3/diff")), ["modified f +1 -1"]);
    const cache = scene.path("state/rooms/.checkpoints/a/stat-cache");
    const whole = fs.readFileSync(cache);
    for (const damaged of [whole.subarray(0, 9), Buffer.from(whole).fill(0, 45, 60), ""]) {
      fs.writeFileSync(cache, damaged);
      assert.deepEqual((await room.get("/diff?from=3")).files, []);
    }
  }),
);

test(
  "W2: a sandbox does not show the store",
  withNode(withCheckpoints({ sandbox: { read: [inCheckout("tests/peers")] } }), async (node, scene) => {
    const room = await Room.put(node, "a");
    await room.turn("echo x > x");
    assert.equal(await room.turn(`ls -A ${scene.path("state/rooms")}`), "a\n");
    assert(fs.existsSync(scene.path("state/rooms/.checkpoints/a")));
  }),
);

test(
  "W5: a checkpoint that fails is a warning, and the turn goes on",
  withRoom(
    async (room) => {
      const events = await room.get("/events");
      assert.equal(await room.turn("touch a b c; echo done"), "done\n");
      assert.match((await events.find({ type: "warning" })).error.detail, /checkpoint at the end of turn 1 failed.*checkpointFiles/);
      const before = room.tree();
      assertRefused(await room.ask("POST", "/rewind", { body: { turn: 0 } }), 409, "conflict", /could not be recorded/);
      assert.deepEqual(room.tree(), before);
      await room.turn("rm b c");
      await room.post("/rewind", { turn: 0 });
      assert.deepEqual(room.tree(), {});
      assertRefused(await room.ask("POST", "/rewind", { body: { turn: 1 } }), 404, "not_found");
    },
    { limits: { checkpointFiles: 2 } },
  ),
);

test(
  "W5: checkpoints go with their turns, a reset and their room, and give their space back",
  withRoom(
    async (room, node, scene) => {
      const store = scene.path("state/rooms/.checkpoints/a");
      room.sh("head -c 300000 /dev/urandom > stays");
      for (let turn = 1; turn <= 8; turn++) await room.turn("head -c 1000000 /dev/urandom > changes");
      // The diff waits for the last turn's tidying.
      await room.get("/turns/7/diff?patch=false");
      assert(bytesIn(store) < 3_500_000, `${bytesIn(store)} bytes`);
      for (const turn of [0, 6]) assertRefused(await room.ask("POST", "/rewind", { body: { turn } }), 404, "not_found");
      assertRefused(await room.ask("GET", "/turns/6"), 404, "not_found");
      assert.deepEqual((await room.fork("b")).tree(), room.tree());

      await room.post("/reset");
      assert(!fs.existsSync(store));
      const fresh = room.tree();
      await room.turn("rm stays");
      await room.post("/rewind", { turn: 0 });
      assert.deepEqual(room.tree(), fresh);
      await room.ask("DELETE", "");
      assert(!fs.existsSync(store));
    },
    { node: { turnsKept: 2 } },
  ),
);

test(
  "W5: many turns leave few packs, a long conversation is stored once, and every turn is still there",
  withRoom(async (room, node, scene) => {
    const store = scene.path("state/rooms/.checkpoints/a");
    await room.turn("true");
    sh(scene.root, "head -c 3000000 /dev/urandom | base64 >> state/rooms/a/sessions/session.jsonl");
    for (let turn = 2; turn <= 40; turn++) await room.turn(`echo ${turn} > f`);
    for (const turn of [2, 33, 40]) {
      await room.post("/rewind", { turn });
      assert.equal(room.sh("cat f"), `${turn}\n`);
    }
    assert(Object.keys(treeOf(`${store}/objects/pack`)).length <= 2 * 34);
    assert(bytesIn(store) < 5_000_000, `${bytesIn(store)} bytes`);
  }),
);
