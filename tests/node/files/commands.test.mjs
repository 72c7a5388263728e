// roomhost rooms cp, diff, rewind and fork.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { withNode } from "../api/node.mjs";
import { assertExit } from "../commands/scene.mjs";
import { Room, sh, treeOf, withCheckpoints } from "./workspace.mjs";

const withCommands = (body) =>
  withNode(withCheckpoints(), async (node, scene) => {
    Object.assign(scene.env, { ROOMHOST_URL: node.url, ROOMHOST_TOKEN: node.token });
    const rooms = (line) => scene.shell(`set -o pipefail; rooms() { "$ROOMHOST" rooms "$@"; }; ${line}`);
    const printed = async (line) => {
      const ended = await rooms(line);
      assertExit(ended, 0, /^$/);
      return ended.stdout;
    };
    await body({ room: await Room.put(node, "a"), scene, rooms, printed });
  });

test(
  "cp copies files, folders and streams, in both directions",
  withCommands(async ({ room, scene, rooms, printed }) => {
    sh(scene.workspace, "mkdir -p in/d; head -c 900000 /dev/urandom > in/d/big; echo é > 'in/a b#?'; chmod +x in/a*; ln -s d in/link; echo x > c:d");
    await printed("rooms cp in a:to && rooms cp a:/to out");
    for (const copy of [`${room.workspace}/to`, `${scene.workspace}/out`]) assert.deepEqual(treeOf(copy), treeOf(`${scene.workspace}/in`));

    await printed("rooms cp ./c:d a: && rooms cp ./c:d a:to && rooms cp ./c:d a:new/ && rooms cp ./c:d a:named && echo piped | rooms cp - a:piped");
    assert.equal(room.sh("cat c:d to/c:d new/c:d named piped"), "x\nx\nx\nx\npiped\n");
    assert.equal(await printed("rooms cp 'a:to/a b#?' - && rooms cp a:new - | tar -t"), "é\nc:d\n");
    assert.equal(await printed("rooms cp a:piped . && rooms cp a:piped made/ && rooms cp a:piped out/link/big && cat piped made/piped out/d/big"), "piped\n".repeat(3));

    assertExit(await rooms("rooms cp a:absent piped"), 1, /not_found: there is no "absent"/);
    assertExit(await rooms("rooms cp absent a:x"), 2, /cannot read absent/);
    assertExit(await rooms("rooms cp in out"), 2, /ROOM:PATH/);
    assertExit(await rooms("mkfifo pipe; rooms cp a:piped pipe"), 2, /not a plain file/);
    assertExit(await rooms("rooms cp in/d/big b:x"), 1, /no room "b"/);
    assert.equal(fs.readFileSync(`${scene.workspace}/piped`, "utf8"), "piped\n");
  }),
);

test(
  "diff, rewind and fork do as their routes, and log shows them",
  withCommands(async ({ room, scene, rooms, printed }) => {
    await room.turn("seq 3 > f");
    await room.turn("mv f g; printf '\\0' > binary");
    assert.equal(await printed("rooms diff a --turn 2 --stat"), "added binary +0 -0\nrenamed f -> g +0 -0\n");
    assert.equal(await printed("rooms diff a --from 2"), "");
    assert.equal(JSON.parse(await printed("rooms diff a --to 1 --json")).files[0].path, "f");
    await printed("mkdir copy; cd copy; rooms diff a | git apply");
    assert.deepEqual(treeOf(`${scene.workspace}/copy`), room.tree());

    const fork = JSON.parse(await printed(`rooms fork a b --workspace ${scene.path("b")} --turn 1 --spec '{"files": true}'`));
    assert.equal(await printed(`ROOMHOST_TOKEN=${fork.token} rooms cp b:f -`), "1\n2\n3\n");

    const { undo } = JSON.parse(await printed("rooms rewind a --turn 0 --no-conversation"));
    assert.deepEqual(room.tree(), {});
    await printed(`rooms rewind a --undo ${undo}`);
    assert.deepEqual(Object.keys(room.tree()), ["binary", "g"]);
    assertExit(await rooms("rooms rewind a"), 2, /--turn, or --undo/);
    assertExit(await rooms("rooms rewind a --turn 7"), 1, /no checkpoint of turn 7/);
    assert.match(await printed("rooms log a"), /files.changed {2}added f \+3 -0\n[^]*forked {2}parent a {2}at turn 1 {2}child b\n.*rewound {2}to turn 0 {2}\(not the conversation\)/);
  }),
);
