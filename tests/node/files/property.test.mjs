// Random edits, rewinds and forks, held against plain copies and real git. SEEDS=100 runs more.
import assert from "node:assert/strict";
import { test } from "node:test";
import { withNode } from "../api/node.mjs";
import { dice } from "../commands/dice.mjs";
import { Room, sh, treeOf, withCheckpoints } from "./workspace.mjs";

// Each character stands for one byte.
const names = ["a", "a.b", "a-b", "b c", " d ", 'q"r', "it's", "n\nl", "t\tb", "b\\s", "-rf", "!x", "*", "\xff\xfe", ".hidden"]
  .concat(["é", "名前", "ясно"].map((name) => Buffer.from(name).toString("latin1")));
const quoted = (bytes) => `$'${[...bytes].map((each) => `\\x${each.charCodeAt(0).toString(16).padStart(2, "0")}`).join("")}'`;

/** A script that makes a few edits, each of which works whatever is there. */
function edits(below, tree) {
  const pick = (from) => from[below(from.length)];
  const fresh = () => Array.from({ length: 1 + below(3) }, () => pick(names)).join("/");
  const known = () => (Object.keys(tree).length > 0 ? pick(Object.keys(tree)) : fresh());
  const content = () =>
    pick([() => `seq ${below(9)} ${below(300)}`, () => "true", () => `printf 'no end ${below(9)}'`, () => `printf 'a\\r\\nb${below(9)}\\r\\n'`, () => `printf 'caf\\xe9 ${below(9)}\\n'`, () => `seq ${below(999)} | tr '\\n' '\\0'`])();
  const steps = [
    (path) => `make ${path}; ${content()} > ${path}`,
    (path) => `make ${path}; ${content()} > ${path}`,
    (path) => `! plain ${path} || ${content()} >> ${path}`,
    (path) => `! plain ${path} || chmod ${pick([755, 644, 600, 710])} ${path}`,
    (path) => `make ${path}; ln -s -- ${quoted(pick(["/absent", "../absent", `${pick(names)}.absent`]))} ${path}`,
    (path) => `make ${path}; mkdir ${path}`,
    (path) => `rm -rf ${path}`,
    (path, to) => `if there ${path}; then mv ${path} moving; make ${to}; mv moving ${to}; fi`,
    (path, to) => `if plain ${path}; then mv ${path} moving; echo more >> moving; make ${to}; mv moving ${to}; fi`,
  ];
  const path = () => quoted(`./${pick([fresh, known])()}`);
  return [
    'plain() { test -f "$1"; }; there() { test -e "$1" -o -L "$1"; }',
    'folder() { test -d "$1" || { folder "${1%/*}"; rm -f "$1"; mkdir "$1"; }; }; make() { folder "${1%/*}"; rm -rf "$1"; }',
    ...Array.from({ length: 2 + below(8) }, () => pick(steps)(path(), path())),
  ].join("\n");
}

/** As much as a patch can carry. */
const leavesOf = (folder) => Object.entries(treeOf(folder, { mode: 0o100 })).filter(([, entry]) => entry !== "folder");

async function play(seed, node, scene) {
  const below = dice(seed);
  const pick = (from) => from[below(from.length)];
  let copies = 0;
  /** A moment of a room: a plain copy of its files, and its prompts so far. */
  const momentOf = ({ room, prompts }) => {
    const copy = scene.path(`copy-${seed}-${copies++}`);
    sh(scene.root, `cp -a ${room.workspace} ${copy}`);
    return { copy, prompts };
  };
  const assertAt = (room, { copy }) => assert.deepEqual(room.tree(), treeOf(copy));
  async function assertApplies(room, rest, from, to) {
    const { patch, files } = await room.get(rest);
    for (const bytes of [Buffer.from(patch), await room.patch(rest)]) {
      const work = scene.path("work");
      // git leaves empty folders in the way of a file.
      sh(scene.root, `rm -rf work; cp -a ${from.copy} work; find work -mindepth 1 -depth -type d -empty -delete`);
      if (files.length > 0) assert.equal(sh(work, "git apply --whitespace=nowarn 2>&1 || true", bytes), "", `${bytes}`);
      assert.deepEqual(leavesOf(work), leavesOf(to.copy), `${rest}\n${bytes}`);
    }
  }

  const states = [{ room: await Room.put(node, `s${seed}`), prompts: [], ends: [], undos: [] }];
  for (let step = 0; step < 30; step++) {
    const state = pick(states);
    const { room, ends, undos } = state;
    const action = ends.length === 0 ? "turn" : pick(["turn", "turn", "turn", "edit", "diff", "rewind", "rewind", "fork"]);
    const turn = below(Math.max(ends.length, 1));
    if (action === "turn") {
      const [start, prompt] = [momentOf(state), edits(below, room.tree())];
      if (ends.length === 0) ends.push(start);
      assert.equal(await room.turn(prompt), "", prompt);
      state.prompts = [...state.prompts, prompt];
      ends.push(momentOf(state));
      await assertApplies(room, `/turns/${ends.length - 1}/diff`, start, ends.at(-1));
    } else if (action === "edit") {
      room.sh(edits(below, room.tree()));
      await assertApplies(room, `/diff?from=${turn}`, ends[turn], momentOf(state));
    } else if (action === "diff") {
      const to = below(ends.length);
      await assertApplies(room, `/diff?from=${turn}&to=${to}`, ends[turn], ends[to]);
    } else if (action === "rewind") {
      const present = momentOf(state);
      const [target, moment] = pick([[{ turn }, ends[turn]], [{ turn }, ends[turn]], ...undos.slice(-2)]);
      const parts = pick([{}, {}, { files: false }, { conversation: false }]);
      undos.push([await room.post("/rewind", { ...target, ...parts }), present]);
      assertAt(room, parts.files === false ? present : moment);
      if (parts.conversation !== false) state.prompts = moment.prompts;
    } else if (states.length < 3) {
      states.push({ room: await room.fork(`s${seed}-${step}`, { turn }), prompts: ends[turn].prompts, ends: [], undos: [] });
      assertAt(states.at(-1).room, ends[turn]);
    }
  }
  for (const { room, prompts } of states) {
    assert.deepEqual(await room.history(), prompts);
    await room.ask("DELETE", "");
  }
}

test(
  "W2, W3, W4: every tree equals the copy that was taken then, and every diff applies",
  (t) =>
    withNode(withCheckpoints(), async (node, scene) => {
      for (let seed = 1; seed <= Number(process.env.SEEDS ?? 4); seed++) await t.test(`seed ${seed}`, () => play(seed * 7919, node, scene));
    })(),
);
