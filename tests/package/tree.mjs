// The build that the program under test came from, and what is asked of any tree installed from it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { inCheckout, program } from "../node/commands/scene.mjs";

export const build = dirname(program);

/** What a command prints on stdout. It must succeed. */
export function run(command, ...args) {
  const { status, stdout, stderr, error } = spawnSync(command, args, { encoding: "utf8" });
  assert.equal(status, 0, `${command} ${args.join(" ")}\n${error ?? stdout + stderr}`);
  return stdout;
}

/** The tree holds the files in installed.txt and, apart from the manual, no others. */
export function assertOnlyTheApi(prefix) {
  const files = run("find", prefix, "-not", "-type", "d", "-printf", "%P\n").trim().split("\n");
  const listed = fs.readFileSync(inCheckout("tests/package/installed.txt"), "utf8");
  const found = files
    .filter((file) => !file.startsWith("share/doc/roomhost/"))
    .map((file) => file.replace(/targets-\w+\.cmake$/, "targets-CONFIG.cmake"));
  assert.deepEqual(found.sort(), listed.trim().split("\n"));
  assert(files.includes("share/doc/roomhost/docs/embedding.md"));
}

/** Real OMP reads a file through the real filesystem server, under the tree's own guard. */
export async function assertMainJob(scene, prefix) {
  scene.write("files.sh", 'readlink /proc/$PPID/exe >guard; exec mcp-server-filesystem "$PWD"');
  const files = { command: "sh", args: ["files.sh"] };
  scene.configure({ mcpServers: { files }, agent: await scene.scriptedAgent() });
  scene.write("notes.txt", "Buy milk");
  scene.env.ROOMHOST = join(prefix, "bin/roomhost");

  const { status, stdout, stderr } = await scene.shell('"$ROOMHOST" run "Summarise notes.txt"');
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  assert.match(stdout, /Buy milk/);
  const guard = fs.readFileSync(join(scene.workspace, "guard"), "utf8");
  assert.equal(guard.trim(), join(prefix, "bin/roomhost-guard"));
}
