// `cmake --install`, and the tree after it has been moved.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { Scene, inCheckout } from "../node/commands/scene.mjs";
import { assertExamplesWork, buildExamples } from "./examples.mjs";
import { assertOnlyTheApi, build, run } from "./tree.mjs";

test(
  "another project builds against an installed tree that was moved, and finds its guard",
  Scene.play(async (scene) => {
    const prefix = scene.path("moved tree");
    run("cmake", "--install", build, "--prefix", scene.path("installed"));
    fs.renameSync(scene.path("installed"), prefix);
    assertOnlyTheApi(prefix);

    buildExamples(scene, `-DCMAKE_PREFIX_PATH=${prefix}`);
    const used = run("ninja", "-C", scene.path("out"), "-t", "commands");
    assert(!used.includes(inCheckout("")) && !used.includes(`${build}/`), used);
    const headers = (name) =>
      run("ninja", "-C", scene.path("out"), "-t", "deps", `CMakeFiles/${name}.dir/${name}.cpp.o`);
    assert.match(headers("actors"), /\/caf\//);
    assert.doesNotMatch(headers("host"), /\/caf\//);
    assert.doesNotMatch(run("ldd", scene.path("out/host")), /sqlite|libpq|prometheus/);
    assert.doesNotMatch(run("ninja", "-C", scene.path("out"), "-t", "commands", "host"), /git2|archive/);
    const without = "-DCMAKE_DISABLE_FIND_PACKAGE_LibArchive=ON";
    run("cmake", "-GNinja", "-S", scene.path("examples"), "-B", scene.path("bare"), `-DCMAKE_PREFIX_PATH=${prefix}`, without);

    await assertExamplesWork(scene);
  }),
);
