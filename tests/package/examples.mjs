// Builds a copy of examples/embedding as another project would, and runs its programs.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { availableParallelism } from "node:os";
import { inCheckout } from "../node/commands/scene.mjs";
import { run } from "./tree.mjs";

export function buildExamples(scene, ...options) {
  fs.cpSync(inCheckout("examples/embedding"), scene.path("examples"), { recursive: true });
  const flags = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wno-missing-field-initializers -Werror";
  run("cmake", "-GNinja", "-S", scene.path("examples"), "-B", scene.path("out"), flags, ...options);
  run("cmake", "--build", scene.path("out"), "--parallel", `${availableParallelism()}`);
}

export async function assertExamplesWork(scene) {
  const printed = async (command) => {
    const { status, stdout, stderr } = await scene.shell(`../out/${command}`);
    assert.equal(status, 0, `${command}\n${stdout}${stderr}`);
    return { stdout, stderr };
  };

  fs.mkdirSync(scene.path("workspace/workspace"));
  scene.write("workspace/notes.txt", "Buy milk");
  const { baseUrl } = await scene.scriptedAgent();
  const prompt = 'CALL whoami\nCALL read_text_file {"path":"notes.txt"}';
  const host = await printed(`host ${baseUrl} scripted '${prompt}'`);
  assert.equal(host.stdout, "RESULT: You are in room lobby\nRESULT: Buy milk\n");
  assert.match(host.stderr, /^the room has \d+ tools\ncalling mcp__desk_\w+\ncalling mcp__files_/);

  const actors = await printed("actors");
  for (const room of ["alpha", "beta"]) {
    const answer = `${room}: Allowed directories:\n${scene.workspace}/${room}`;
    assert(actors.stdout.includes(answer), actors.stdout);
  }

  const checkpoints = await printed(`checkpoints ${baseUrl} scripted 'CALL bash {"command":"echo milk > list"}'`);
  assert.match(checkpoints.stdout, /^diff --git a\/list b\/list\n[^]*\+milk\ndraft has:\nkept has: list\n$/);

  assert.equal((await printed("host_test")).stdout.match(/^ok {2}/gm).length, 6);
}
