// The .deb and the tarball, unpacked outside the checkout.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { test } from "node:test";
import { Scene, until } from "../node/commands/scene.mjs";
import { assertMainJob, assertOnlyTheApi, build, run } from "./tree.mjs";

const folder = fs.mkdtempSync(join(tmpdir(), "roomhost-packages-"));
process.on("exit", () => fs.rmSync(folder, { recursive: true }));
run("cpack", "--config", join(build, "CPackConfig.cmake"), "-B", folder);
const made = (ending) => join(folder, fs.readdirSync(folder).find((f) => f.endsWith(ending)));

function unpackDeb(scene) {
  run("dpkg-deb", "--raw-extract", made(".deb"), scene.path("root"));
  return scene.path("root/usr");
}

const scenario = (name, body) => test(name, Scene.play(body));

scenario("the .deb does the main job", async (scene) => {
  const prefix = unpackDeb(scene);
  assertOnlyTheApi(prefix);
  await assertMainJob(scene, prefix);
});

scenario("the tarball does the main job", async (scene) => {
  run("tar", "-xf", made(".tar.gz"), "-C", scene.root);
  const prefix = scene.path(basename(made(".tar.gz"), ".tar.gz"));
  assertOnlyTheApi(prefix);
  await assertMainJob(scene, prefix);
});

scenario("the .deb depends on the package of each library that it loads", (scene) => {
  const depends = run("dpkg-deb", "--field", made(".deb"), "Depends").match(/(?<=^|, )[^ ,\n]+/g);
  const libraries = run("objdump", "-p", join(unpackDeb(scene), "bin/roomhost"));
  const needed = libraries.match(/(?<=NEEDED +)\S+/g);
  assert(needed.some((library) => library.startsWith("libcaf_core")));
  const files = run("dpkg-query", "--search", ...needed.map((name) => `*-linux-gnu/${name}`));
  for (const owner of new Set(files.match(/^[^:]+/gm))) {
    const names = run("dpkg-query", "--show", "--showformat=${Package} ${Provides}", owner);
    assert(
      names.split(/[ ,]+/).some((name) => depends.includes(name)),
      `${owner} is not in ${depends}`,
    );
  }
});

scenario("the unit's command serves the first config, and stops cleanly", async (scene) => {
  const prefix = unpackDeb(scene);
  const read = (path) => fs.readFileSync(scene.path(`root/${path}`), "utf8");
  const inScene = (text) => text.replace(/\/(etc|var\/lib)\/roomhost/g, scene.workspace);
  scene.write("roomhost.json", inScene(/<<'CONFIG'\n(.*)CONFIG/s.exec(read("DEBIAN/postinst"))[1]));
  const command = /^ExecStart=(.*)/m.exec(read("usr/lib/systemd/system/roomhost.service"))[1];

  const [name, ...args] = inScene(command).split(" ");
  const node = scene.spawn(join(prefix, "bin", name), [...args, "--listen", "127.0.0.1:0"]);
  await until(
    () => `the node to listen: ${node.stderr}`,
    () => node.stdout.includes("\n") || node.status !== undefined,
  );
  assert.match(node.stdout, /^listening on /, node.stderr);
  const token = fs.readFileSync(join(scene.workspace, "node/token"), "utf8").trim();
  const ask = (method, path, body) =>
    fetch(`${node.stdout.trim().split(" ").at(-1)}/v1/rooms/first${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  const workspace = join(scene.workspace, "workspaces/first");
  assert.equal((await ask("PUT", "", { workspace })).status, 201);
  assert.equal((await ask("POST", "/start", {})).status, 200);

  node.child.kill("SIGTERM");
  assert.equal((await node.ended()).status, 0);
});
