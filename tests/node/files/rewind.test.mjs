// Putting a room back, also when its node is killed meanwhile.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { assertSound, ofType } from "../api/journal.mjs";
import { RunningNode, assertRefused, atOnce, eventually, withAgent, withNode } from "../api/node.mjs";
import { Room, sh, withCheckpoints, withRoom } from "./workspace.mjs";

test(
  "W3, W4: real OMP's files and conversation go back, forward and into a fork",
  withNode(withAgent({ builtinTools: ["bash"] }, { checkpoints: true }), async (node, scene) => {
    const room = await Room.put(node, "a");
    const bash = (command) => `CALL bash ${JSON.stringify({ command })}`;
    const history = async (each) => (await each.turn("HISTORY")).match(/word\d/g) ?? [];
    await room.turn(`word1\n${bash("echo 1 > f")}`);
    await room.turn(`word2\n${bash("echo 2 > f; touch g")}`);

    const fork = await room.fork("b", { turn: 1 });
    const parentsFiles = sh(scene.root, "cat state/rooms/a/sessions/*.jsonl");
    assert.match(await fork.turn(`word3\n${bash("pwd; cat f; touch mine")}`), new RegExp(`${fork.workspace}\n1`));
    await fork.post("/retire");
    assert.deepEqual(await history(fork), ["word1", "word3"]);
    assert.deepEqual([Object.keys(room.tree()), sh(scene.root, "cat state/rooms/a/sessions/*.jsonl")], [["f", "g"], parentsFiles]);

    const { undo } = await room.post("/rewind", { turn: 1 });
    assert.equal((await room.get("")).state, "idle");
    assert.deepEqual([room.sh("ls; cat f"), await history(room)], ["f\n1\n", ["word1"]]);
    await room.post("/rewind", { turn: 0, files: false });
    assert.deepEqual([room.sh("cat f"), await history(room)], ["1\n", []]);
    await room.post("/rewind", { undo });
    assert.deepEqual([room.sh("cat f"), await history(room)], ["2\n", ["word1", "word2"]]);
  }),
);

test(
  "W3: what was done outside any turn comes back with the undo, and the journal keeps every turn",
  withRoom(async (room) => {
    await room.turn("echo 1 > f");
    await room.turn("echo 2 > f; mkdir -p locked/empty; echo x > locked/x; chmod 555 locked");
    room.sh("echo mine > mine; chmod 600 mine");
    const present = room.tree();
    const { undo } = await room.post("/rewind", { turn: 1, conversation: false });
    assert.deepEqual([Object.keys(room.tree()), (await room.history()).length], [["f"], 2]);
    const again = await room.post("/rewind", { turn: undo });
    assert.deepEqual(room.tree(), present);

    const entries = await room.journal();
    assertSound(entries);
    assert.equal(ofType(entries, "turn.ended").length, 3);
    assert.deepEqual(
      ofType(entries, "rewound").map((entry) => ({ ...entry, seq: 0, time: 0 })),
      [{ toTurn: 1, conversation: false, undo }, { undid: undo, conversation: true, ...again }].map((each) => ({ seq: 0, time: 0, type: "rewound", files: true, ...each })),
    );

    await room.post("/start");
    for (const [body, status] of [[{ turn: 9 }, 404], [{ undo: "none" }, 404], [{}, 400], [{ turn: 1, undo }, 400], [{ turn: -1 }, 400], [{ turn: "1" }, 400], [{ turn: 1, files: "no" }, 400], [{ turn: 1, files: false, conversation: false }, 400], [{ turn: 1, file: false }, 400]])
      assert.equal((await room.ask("POST", "/rewind", { body })).status, status, JSON.stringify(body));
    assert.equal((await room.get("")).state, "live");
  }),
);

test(
  "W2, W3: what is ignored, then or now, is neither deleted nor overwritten",
  withRoom(async (room, node, scene) => {
    await room.turn("echo '*.then' > .gitignore; echo 1 > a.then; echo 1 > same; echo 1 > differs; echo 1 > place; mkdir venv way; echo '*' > venv/.gitignore; echo 1 > way/f");
    await room.turn(`printf '%s\\n' '*.now' same differs > .gitignore; echo 2 > differs; rm -r place venv/.gitignore way; mkdir place new ${scene.path("outside")}
      touch b.then venv/lib a.now place/b.now new/c.now new/d; ln -s ${scene.path("outside")} way`);
    for (const [path, cure] of [["differs", "rm differs"], ["place/b.now", "rm place/b.now"]]) {
      const [before, history] = [room.tree(), await room.history()];
      assertRefused(await room.ask("POST", "/rewind", { body: { turn: 1 } }), 409, "conflict", new RegExp(`"${path}"`));
      assert.deepEqual([room.tree(), await room.history()], [before, history]);
      room.sh(cure);
    }
    await room.post("/rewind", { turn: 1 });
    assert.deepEqual(Object.keys(room.tree()), [".gitignore", "a.now", "a.then", "b.then", "differs", "new", "new/c.now", "place", "same", "venv", "venv/lib", "way", "way/f"]);
    assert.deepEqual(fs.readdirSync(scene.path("outside")), []);
  }),
);

test(
  "W3: a rewind needs the claim",
  withRoom(async (room, node) => {
    await room.turn("touch f");
    await room.post("/retire");
    await node.room("b", { workspace: room.workspace });
    await node.post("/v1/rooms/b/start");
    assertRefused(await room.ask("POST", "/rewind", { body: { turn: 0 } }), 409, "workspace_busy");
    assert.deepEqual(Object.keys(room.tree()), ["f"]);
  }),
);

test(
  "W3: a node that is killed at any of a rewind's renames has done all of it or none when it is back",
  withRoom(async (room, node, scene) => {
    await room.turn("mkdir d; echo 1 > a; echo 1 > d/b; echo 1 > c");
    const target = room.tree();
    await room.turn("echo ignored > .gitignore; touch ignored; rm -r d c; echo 2 > a; echo 2 > d; mkdir c; touch c/e");
    const present = room.tree();
    const outcomes = [];
    for (let nth = 1, done = false; !done; nth++) {
      await scene.node.stop();
      // strace counts for each thread, so the path picks the step.
      const steps = ["history.json.new", "unfinished.json.new", ".roomhost-restore", "session.jsonl", "unfinished.json"];
      const [step, calls] = [steps[nth - 1], ["renameat", "renameat", "renameat", "unlinkat", "unlinkat"][nth - 1]];
      done = nth === steps.length;
      const when = nth === 3 ? 2 : 1;
      const wrapper = ["strace", "-f", "-o", "/dev/null", "-P", step === "session.jsonl" ? "sessions" : step, "-e", `inject=${calls}:signal=KILL:when=${when}`];
      const doomed = await RunningNode.start(scene, { wrapper });
      await assert.rejects(room.post("/rewind", { turn: 1 }), /socket hang up|ECONNRESET/, step);
      await doomed.running.ended();
      await RunningNode.start(scene);

      const rewound = ofType(await room.journal(), "rewound").filter(({ toTurn }) => toTurn === 1);
      const happened = rewound.length > outcomes.filter(Boolean).length;
      outcomes.push(happened);
      assert.equal(rewound.length, outcomes.filter(Boolean).length);
      assert.deepEqual(room.tree(), happened ? { ...target, ignored: present.ignored } : present, step);
      assert.equal((await room.history()).length, happened ? 1 : 2);
      if (happened) await room.post("/rewind", { undo: rewound.at(-1).undo });
      assert.deepEqual(room.tree(), present);
    }
    assert.deepEqual(outcomes, [false, false, true, true, true]);
  }),
);

test(
  "a turn that a killed node cut short has its diff, and one that resumes keeps its start",
  withRoom(async (room, node, scene) => {
    for (const [turn, recovery] of [[1, "fail"], [2, "resume"]]) {
      await scene.node.room("a", { agent: { recovery } });
      await room.post("/turns", { prompt: `test -e ${recovery} || { touch ${recovery}; sleep 1000; }` }, atOnce);
      await eventually("the turn's file", () => fs.existsSync(`${room.workspace}/${recovery}`));
      await scene.node.kill();
      await RunningNode.start(scene);
      await eventually("its end", async () => (await room.get(`/turns/${turn}`)).endedAt);
      assert.deepEqual((await room.get(`/turns/${turn}/diff`)).files.map(({ path }) => path), [recovery]);
    }
  }),
);

/** Permissions bind root only without these. */
const bound = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"] : [];

test(
  "W3: what is write-protected is rewound, and what cannot be read is neither lost nor in a fork's way",
  withNode(
    withCheckpoints(),
    async (node) => {
      const room = await Room.put(node, "a");
      await room.turn("mkdir -p kept closed/in; echo a > kept/f; echo b > closed/in/f; chmod a-w kept/f kept");
      await room.turn("chmod u+w kept; mv kept/f kept/g; chmod a-w kept; chmod 0 closed");
      assert.match(ofType(await room.journal(), "notice")[0].detail, /: closed$/);
      assertRefused(await room.ask("POST", "/rewind", { body: { turn: 1 } }), 409, "conflict");
      assert.equal((await room.fork("b", { turn: 1 })).sh("cat kept/f closed/in/f"), "a\nb\n");
      await assert.rejects(room.fetch("/files", { headers: { accept: "application/x-tar" } }));
      await node.logged(/a download was cut off: .*closed/);

      room.sh("chmod 755 closed");
      await room.post("/rewind", { turn: 1 });
      assert.equal(room.sh("stat -c '%n %a' kept kept/*; chmod u+w kept"), "kept 555\nkept/f 444\n");
    },
    { wrapper: bound },
  ),
);
