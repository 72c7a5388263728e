// Another project takes roomhost from a git URL with FetchContent: node fetch.mjs URL COMMIT
// It compiles the libraries afresh, so `./dev fetch` runs it and the suites do not.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Scene } from "../node/commands/scene.mjs";
import { assertExamplesWork, buildExamples } from "./examples.mjs";
import { run } from "./tree.mjs";

const [url, commit] = process.argv.slice(2);

test(
  `the examples work with roomhost from ${url}, of which only the library is built`,
  Scene.play(async (scene) => {
    const source = [`-DROOMHOST_URL=${url}`, `-DROOMHOST_TAG=${commit}`];
    const absent = ["Catch2", "CLI11", "PostgreSQL", "SQLite3", "tomlplusplus"];
    const without = absent.map((name) => `-DCMAKE_DISABLE_FIND_PACKAGE_${name}=ON`);
    buildExamples(scene, ...source, ...without, "-DCMAKE_UNITY_BUILD=ON");

    const folder = scene.path("out/_deps/roomhost-build");
    const products = ["-type", "f", "(", "-executable", "-o", "-name", "*.a", ")"];
    const built = run("find", folder, ...products, "-printf", "%f\n");
    assert.deepEqual(built.trim().split("\n").sort(), [
      "libroomhost_actors.a",
      "libroomhost_messages.a",
      "libroomhost_testkit.a",
      "libroomhost_transport.a",
      "roomhost-guard",
    ]);
    await assertExamplesWork(scene);
  }),
);
