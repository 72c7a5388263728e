// Files and checkpoints, through any node.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { ofType } from "../api/journal.mjs";
import { RunningNode, assertRefused, eventually } from "../api/node.mjs";
import { Room, sh, withCheckpoints } from "../files/workspace.mjs";
import { Cluster, kill, shortLease } from "./cluster.mjs";

const through = (node, { path, workspace }) => new Room(() => node, { path, workspace });
const config = () => withCheckpoints({ resolver: null, node: { maxBodyBytes: 10_000 }, limits: { uploadBytes: 5_000_000 } });

test(
  "files stream through a node that does not own the room, and a room that moves keeps its checkpoints",
  Cluster.play(
    async (cluster) => {
      const [first] = await cluster.grow(1, { lease: shortLease });
      const made = await first.room("a");
      await through(first, made).turn("echo 1 > f");
      const [second, third] = await cluster.grow(2);
      const room = through(second, made);
      await room.turn("echo 2 > f");
      assert.equal(await cluster.ownerOf(made), first);

      const bytes = randomBytes(3_000_000);
      const { headers } = await room.put("sized", bytes);
      assert.equal((await room.put("chunked", new Blob([bytes]).stream())).status, 201);
      assert.equal((await room.put("empty", "")).status, 201);
      for (const name of ["sized", "chunked"]) assert(bytes.equals((await room.fetch(`/files/${name}`)).bytes));
      const part = await room.fetch("/files/sized", { headers: { range: "bytes=5-9" } });
      assert.deepEqual([part.status, part.headers.etag, part.bytes], [206, headers.etag, bytes.subarray(5, 10)]);
      assert.match(part.headers["content-disposition"], /^attachment/);
      assert.equal((await room.fetch("/files/sized", { method: "HEAD" })).headers["content-length"], "3000000");
      assert.equal((await room.ask("GET", "/files/sized", { headers: { "if-none-match": headers.etag } })).status, 304);
      assertRefused(await room.put("sized", "x", { "if-match": '"old"' }), 412, "precondition_failed");
      const archive = await room.fetch("/files", { headers: { accept: "application/x-tar" } });
      assert.equal(sh("/", "tar -t", archive.bytes), "chunked\nempty\nf\nsized\n");
      const large = await second.socket();
      large.write(second.head(`PUT ${room.path}/files/large`, "Content-Length: 6000000", "Expect: 100-continue"));
      await large.shows(/^HTTP\/1.1 413/);
      large.destroy();

      const fork = await room.fork("b", { turn: 1 });
      assert.equal(await through(third, fork).turn("cat f"), "1\n");
      assert.equal(ofType(await fork.journal(), "forked").length, 1);

      await kill(first);
      await eventually("the move", async () => (await room.ask("POST", "/rewind", { body: { turn: 1 } })).status === 200);
      assert.deepEqual([room.sh("ls; cat f"), await through(third, made).history()], ["f\n1\n", ["echo 1 > f"]]);
      assert.match((await room.get("/turns/2/diff")).patch, /-1\n\+2/);

      // Each request now takes the room for a moment, so the next may be sent to a node that has let go.
      await room.post("/retire");
      for (let i = 0; i < 30; i++) {
        const content = randomBytes(300_000);
        assert.equal((await through([second, third][i % 2], made).put(`n${i}`, content)).status, 201);
        assert(content.equals((await through([third, second][i % 2], made).fetch(`/files/n${i}`)).bytes));
      }
    },
    { config, database: true },
  ),
);

test(
  "a cluster with no database rewinds and forks too",
  Cluster.play(
    async (cluster) => {
      const [first, second] = await cluster.grow(2);
      const made = await first.room("a");
      await through(first, made).turn("echo 1 > f");
      const fork = await through(second, made).fork("b");
      await through(second, made).post("/rewind", { turn: 0 });
      assert.deepEqual([await through(first, made).turn("ls"), await through(first, fork).turn("ls")], ["", "f\n"]);
    },
    { config },
  ),
);

test(
  "a node's checkpoints move into a cluster with its rooms",
  Cluster.play(
    async (cluster) => {
      const { scene, etcd } = cluster;
      const single = await RunningNode.start(scene);
      const made = await single.room("a");
      for (const prompt of ["echo 1 > f", "echo 2 > f"]) await through(single, made).turn(prompt);
      await single.stop();
      const flags = ["--etcd", etcd.members[0].url, "--rooms-dir", scene.path("shared")];
      assert.equal((await scene.run("migrate", "--state", scene.path("state"), ...flags)).stdout, "copied a\n");

      const room = through((await cluster.grow(1))[0], made);
      await room.post("/rewind", { turn: 1 });
      assert.deepEqual([room.sh("cat f"), await room.history()], ["1\n", ["echo 1 > f"]]);
    },
    { config },
  ),
);
