// Reading and writing a workspace over HTTP.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { assertRefused, withNode } from "../api/node.mjs";
import { Room, sh, treeOf } from "./workspace.mjs";

/** An archive that tar itself would not make. Each entry is `[name, type, link target or content]`. */
function tarOf(...entries) {
  const script = `
import io, json, sys, tarfile
with tarfile.open(fileobj=sys.stdout.buffer, mode="w|", format=tarfile.PAX_FORMAT) as tar:
    for name, kind, text in json.loads(sys.argv[1]):
        entry = tarfile.TarInfo(name)
        entry.type, entry.mode = getattr(tarfile, kind), 0o4755
        entry.linkname, entry.size = ("", len(text)) if kind == "REGTYPE" else (text, 0)
        tar.addfile(entry, io.BytesIO(text.encode()))`;
  return execFileSync("python3", ["-c", script, JSON.stringify(entries)]);
}

const withRoom = (body, spec) => withNode({}, async (node, scene) => body(await Room.put(node, "a", spec), node, scene));

test(
  "a file is written, read in ranges, replaced on a condition and removed, and no room starts",
  withRoom(async (room) => {
    const made = await room.put("a/b%20c/%C3%A9.html", "0123456789");
    assert.deepEqual([made.status, made.body.name, made.body.type, made.body.size], [201, "é.html", "file", 10]);
    const path = "/files/a/b%20c/%C3%A9.html";
    const { headers, text } = await room.fetch(path);
    assert.deepEqual([text, headers.etag, headers["content-length"]], ["0123456789", made.headers.etag, "10"]);
    assert.equal((await room.fetch(path, { method: "HEAD" })).headers["content-length"], "10");

    for (const [range, status, part, more] of [
      ["bytes=2-4", 206, "234"],
      ["bytes=7-", 206, "789"],
      ["bytes=-2", 206, "89"],
      ["bytes=8-99", 206, "89"],
      ["bytes=0-1,4-5", 200, text],
      ["bytes=5-2", 200, text],
      ["bytes=2-4", 200, text, { "if-range": '"another"' }],
    ]) {
      const answer = await room.fetch(path, { headers: { range, ...more } });
      assert.deepEqual([answer.status, answer.text], [status, part], range);
    }
    assert.equal((await room.fetch(path, { headers: { range: "bytes=2-4" } })).headers["content-range"], "bytes 2-4/10");
    const beyond = await room.fetch(path, { headers: { range: "bytes=10-" } });
    assert.deepEqual([beyond.status, beyond.headers["content-range"]], [416, "bytes */10"]);
    assert.equal((await room.ask("GET", path, { headers: { "if-none-match": headers.etag } })).status, 304);

    room.sh("chmod 750 a/*/*.html");
    assertRefused(await room.put(path.slice(7), "stale", { "if-match": headers.etag }), 412, "precondition_failed");
    assertRefused(await room.put(path.slice(7), "again", { "if-none-match": "*" }), 412, "precondition_failed");
    assertRefused(await room.put("new/absent", "x", { "if-match": "*" }), 412, "precondition_failed");
    const condition = { "if-match": (await room.fetch(path)).headers.etag };
    const rivals = await Promise.all([..."abcdefgh"].map((each) => room.put(path.slice(7), each, condition)));
    assert.deepEqual(rivals.map(({ status }) => status).sort(), [200, ...Array(7).fill(412)]);
    const winner = "abcdefgh"[rivals.findIndex(({ status }) => status === 200)];
    assert.deepEqual(Object.values(room.tree()), ["folder", "folder", `750 ${winner}`]);

    assertRefused(await room.put("a", "x"), 409, "conflict", /is a folder/);
    assertRefused(await room.put(`${path.slice(7)}/below`, "x"), 409, "conflict", /not a folder/);
    assertRefused(await room.put("folder/", "x"), 400, "invalid_request", /x-tar/);
    assertRefused(await room.put("z", gzipSync("x"), { "content-encoding": "gzip" }), 400, "invalid_request");
    assertRefused(await room.ask("DELETE", "/files/a"), 409, "conflict", /recursive/);
    assertRefused(await room.ask("DELETE", path, { headers: condition }), 412, "precondition_failed");
    assertRefused(await room.ask("DELETE", "/files/%2E?recursive=true"), 400, "invalid_request");
    assert.equal((await room.ask("DELETE", path)).status, 204);
    assertRefused(await room.ask("GET", path), 404, "not_found");
    assert.equal((await room.ask("DELETE", "/files/a?recursive=true")).status, 204);
    assert.equal((await room.put("empty", "")).status, 201);
    assert.deepEqual([(await room.fetch("/files/empty")).text, Object.keys(room.tree())], ["", ["empty"]]);
    assert.equal((await room.get("")).generation, 0);
  }),
);

test(
  "a folder is listed in pages, with names of any bytes",
  withRoom(async (room) => {
    room.sh(String.raw`mkdir d; printf 12 > a; ln -s a l; mkfifo p; touch $'n\nl' $'\xff\xfe'; touch -d @86400 a`);
    const entries = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await room.get(`/files?limit=2&cursor=${cursor}`);
      entries.push(...page.entries);
      cursor = page.next;
    }
    assert.deepEqual(entries[0], { name: "a", type: "file", size: 2, modifiedAt: "1970-01-02T00:00:00.000Z" });
    assert.deepEqual(
      entries.map(({ name, type }) => `${type} ${name}`),
      ["file a", "directory d", "symlink l", "file n\nl", "other p", "file \uFFFD\uFFFD"],
    );
    assert.equal((await room.fetch(`/files/${entries.at(-1).encodedName}`)).status, 200);
    assert.deepEqual(await room.get("/files/d"), { entries: [], next: null });
    assertRefused(await room.ask("GET", "/files?cursor=x"), 400, "invalid_request", /cursor/);
  }),
);

test(
  "a folder goes in and comes out as an archive, in each form that tar makes",
  withRoom(async (room, node, scene) => {
    const long = "long-".repeat(30);
    sh(scene.root, String.raw`mkdir -p in/empty in/${long}/${long} out; cd in; echo hi > ${long}/${long}/f; echo é > 'é 名'
      echo x > $'\xff\n'; echo run > run; chmod 755 run; ln run twin; ln -s /etc/passwd link; head -c 700000 /dev/urandom > big`);
    const wanted = treeOf(scene.path("in"));
    for (const [i, flags] of ["--format=gnu", "--format=pax", "-z"].entries()) {
      const answer = await room.unpack(`to/${i}`, Buffer.from(sh(scene.root, `tar ${flags} -C in -c .`), "latin1"));
      assert.equal(answer.status, 200, answer.text);
      assert.deepEqual(treeOf(`${room.workspace}/to/${i}`), wanted, flags);
    }
    room.sh("mkfifo to/0/pipe");
    const { bytes, headers } = await room.fetch("/files/to/0", { headers: { accept: "application/x-tar" } });
    assert.equal(headers["content-disposition"], "attachment; filename*=UTF-8''0.tar");
    sh(scene.root, "tar -C out -xp", bytes);
    assert.deepEqual(treeOf(scene.path("out")), wanted);
  }),
);

test(
  "W1: no path, link or archive entry leaves the workspace, and a pipe blocks nothing",
  withRoom(async (room, node, scene) => {
    const outside = scene.path("outside");
    sh(scene.root, "mkdir outside; echo secret > outside/secret");
    room.sh(`mkdir d; echo inside > d/f; mkfifo pipe; ln -s ${outside} out; ln -s ../../outside up; ln -s ${outside}/secret file
      ln -s d near; ln -s ../d/f d/back; ln -s ${room.workspace}/d absolute; ln -s loop loop; ln -s ${room.workspace}-twin sibling`);
    const [before, outsideBefore] = [room.tree(), treeOf(outside)];
    for (const path of ["near/f", "d/back", "absolute/f"]) assert.equal((await room.fetch(`/files/${path}`)).text, "inside\n");

    for (const method of ["GET", "PUT", "DELETE"]) {
      for (const path of ["../../outside/secret", "d/%2e%2e/%2E%2E/x", "..%2Fx", `%2F${outside.slice(1)}/secret`, "a%00b", "loop/x", "n".repeat(256)])
        assertRefused(await room.ask(method, `/files/${path}`), 400, "invalid_request");
      for (const path of ["out/secret", "up/secret", "out/new/file", "sibling/x"])
        assertRefused(await room.ask(method, `/files/${path}`), 403, "forbidden", /leads out/);
    }
    for (const path of ["file", "out"]) assertRefused(await room.ask("GET", `/files/${path}`), 403, "forbidden");
    assertRefused(await room.ask("GET", "/files/pipe"), 409, "conflict");

    const good = ["good", "REGTYPE", "x"];
    for (const [status, ...entries] of [
      [400, ["../x", "REGTYPE", "x"]],
      [400, [`${outside}/x`, "REGTYPE", "x"]],
      [400, ["l", "SYMTYPE", outside], ["l/x", "REGTYPE", "x"]],
      [400, ["h", "LNKTYPE", `${outside}/secret`]],
      [400, ["l", "SYMTYPE", `${outside}/secret`], ["h", "LNKTYPE", "l"]],
      [400, ["p", "FIFOTYPE", ""]],
      [400, ["c", "CHRTYPE", ""]],
      [409, ["out/x", "REGTYPE", "x"]],
      [409, ["d", "REGTYPE", "x"]],
    ])
      assert.equal((await room.unpack("", tarOf(good, ...entries))).status, status, JSON.stringify(entries));
    for (const broken of ["", "no archive", tarOf(good, ["f", "REGTYPE", "x".repeat(5000)]).subarray(0, 4000), gzipSync(tarOf(good)).subarray(0, 40)])
      assertRefused(await room.unpack("new", broken), 400, "invalid_request", /not a whole tar/);
    assertRefused(await room.unpack("out", tarOf(good)), 403, "forbidden");
    assert.deepEqual(room.tree(), before);

    // What is written over a link, or removes one, takes the link itself.
    assert.equal((await room.put("file", "own")).status, 200);
    assert.equal((await room.unpack("", tarOf(["up", "REGTYPE", "own"]))).status, 200);
    assert.equal((await room.ask("DELETE", "/files/out?recursive=true")).status, 204);
    assert.equal(fs.statSync(`${room.workspace}/up`).mode & 0o7777, 0o755);
    assert.deepEqual(treeOf(outside), outsideBefore);

    await room.put("page.html", "<script>alert(1)</script>");
    const { headers } = await room.fetch("/files/page.html", { headers: { accept: "text/html" } });
    assert.deepEqual([headers["content-type"], headers["x-content-type-options"]], ["application/octet-stream", "nosniff"]);
    assert.match(headers["content-disposition"], /^attachment/);
    assert.match(headers["content-security-policy"], /^sandbox/);
  }),
);

test(
  "W1: a folder that keeps changing places with a link leads no request outside",
  withRoom(async (room, node, scene) => {
    sh(scene.root, "mkdir outside; echo secret > outside/f");
    room.sh(`mkdir d; echo inside > d/f; ln -s ${scene.path("outside")} l`);
    const swap = "import ctypes\nprint(flush=True)\nwhile True: ctypes.CDLL(None).renameat2(-100, b'd', -100, b'l', 2)";
    const swapper = spawn("python3", ["-c", swap], { cwd: room.workspace });
    await once(swapper.stdout, "data");
    const seen = new Set();
    try {
      const archive = tarOf(["d/t", "REGTYPE", "x"]);
      for (let round = 0; round < 100 || !seen.has(200) || !seen.has(403); round++) {
        const [file, all] = await Promise.all([
          room.fetch("/files/d/f"),
          room.fetch("/files", { headers: { accept: "application/x-tar" } }),
          room.put("d/new", "x"),
          room.unpack("", archive),
          room.ask("DELETE", "/files/d/gone"),
        ]);
        assert.doesNotMatch(file.text + all.text, /secret/);
        seen.add(file.status);
      }
    } finally {
      swapper.kill();
      await once(swapper, "exit");
    }
    assert.deepEqual(Object.keys(treeOf(scene.path("outside"))), ["f"]);
  }),
);

test(
  "what is past a limit is refused, and what is cut off leaves nothing",
  withRoom(
    async (room, node) => {
      await room.put("kept", "old");
      const stated = await node.socket();
      stated.write(node.head(`PUT ${room.path}/files/kept`, "Content-Length: 9999999999999", "Expect: 100-continue"));
      await stated.shows(/^HTTP\/1.1 413[^]*limits.uploadBytes is 1000000/);
      const unstated = await node.socket();
      unstated.write(`${node.head(`PUT ${room.path}/files/kept`, "Transfer-Encoding: chunked")}200000\r\n${"x".repeat(1_500_000)}`);
      await unstated.shows(/^HTTP\/1.1 413/);

      const cut = await node.socket();
      cut.write(node.head(`PUT ${room.path}/files/new/file`, "Content-Length: 900000", "Expect: 100-continue"));
      await cut.shows(/100 Continue/);
      await new Promise((resolve) => cut.write("x".repeat(600_000), resolve));
      assert.deepEqual(Object.keys(room.tree()), ["kept"]);
      for (const socket of [stated, unstated, cut]) socket.destroy();

      const bomb = Buffer.from(sh(node.scene.root, "truncate -s 50M zeros; tar -cz zeros"), "latin1");
      assertRefused(await room.unpack("", bomb), 413, "limit_exceeded", /uploadBytes/);
      assertRefused(await room.unpack("", tarOf(["a/b/c/d", "REGTYPE", ""])), 413, "limit_exceeded", /archiveEntries/);
      await node.room("a", { limits: { diskBytes: 100_000 } });
      assertRefused(await room.put("large", "x".repeat(100_000)), 413, "limit_exceeded", /diskBytes/);
      assert.deepEqual(room.tree({ mode: 0 }), { kept: "0 old" });
    },
    { limits: { uploadBytes: 1_000_000, archiveEntries: 3 } },
  ),
);

test(
  "a file far over node.maxBodyBytes streams in and out",
  withNode({ node: { maxBodyBytes: 4096 } }, async (node) => {
    const room = await Room.put(node, "a");
    const bytes = randomBytes(20_000_000);
    const digest = (all) => createHash("sha256").update(all).digest("hex");
    assert.equal((await room.put("sized", bytes)).status, 201);
    assert.equal((await room.put("chunked", new Blob([bytes]).stream())).status, 201);
    for (const name of ["sized", "chunked"]) assert.equal(digest((await room.fetch(`/files/${name}`)).bytes), digest(bytes));
    assertRefused(await room.ask("POST", "/rewind", { body: "x".repeat(5000) }), 413, "limit_exceeded", /maxBodyBytes/);
  }),
);

test(
  "a room's token opens the files only with files: true, and a download ends visibly with it",
  withRoom(async (room, node) => {
    const { token } = room;
    for (const [method, rest] of [["GET", "/files"], ["PUT", "/files/x"], ["DELETE", "/files/x"], ["GET", "/diff"], ["GET", "/turns/1/diff"], ["POST", "/rewind"]])
      assertRefused(await room.ask(method, rest, { token }), 403, "forbidden", /"files": true/);
    await node.room("a", { files: true });
    assert.equal((await room.fetch("/files/x", { method: "PUT", body: "x", token })).status, 201);
    assertRefused(await room.ask("POST", "/fork", { token }), 403, "forbidden");

    room.sh("truncate -s 1G large");
    const headers = { authorization: `Bearer ${token}`, accept: "application/x-tar" };
    const download = await fetch(`${node.url}${room.path}/files`, { headers });
    await room.post("/token");
    await assert.rejects(download.arrayBuffer(), /terminated/);
  }),
);
