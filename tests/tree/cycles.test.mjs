import assert from "node:assert/strict";
import { test } from "node:test";
import { faultsIn } from "./cycles.mjs";

const check = (includes) =>
  faultsIn(Object.fromEntries(Object.entries(includes).map(([from, to]) => [from, `#include <roomhost/${to}>\n`])));

test("folders that include in one direction pass", () => {
  assert.deepEqual(check({ "node/api/a.cpp": "node/service/b.hpp", "node/service/b.hpp": "storage/store.hpp" }), []);
});

test("a cycle is refused at any depth, and names its includes", () => {
  assert.deepEqual(check({ "node/api/a.cpp": "node/service/b.hpp", "node/service/c.cpp": "node/api/d.hpp" }), [
    "a cycle: node/api/a.cpp includes node/service/b.hpp, and node/service/c.cpp includes node/api/d.hpp",
  ]);
  assert.equal(check({ "a/x.cpp": "b/x.hpp", "b/y.cpp": "c/x.hpp", "c/y.cpp": "a/z.hpp" }).length, 1);
  assert.equal(check({ "a/plan.cpp": "a/sub/x.hpp", "a/sub/y.hpp": "a/plan.hpp" }).length, 1);
});

test("storage is for the node, and a kind of agent for the table of kinds", () => {
  assert.deepEqual(check({ "actors/room.cpp": "storage/store.hpp", "node/init.cpp": "agents/omp/layout.hpp" }), [
    "actors/room.cpp may not include storage/store.hpp",
    "node/init.cpp may not include agents/omp/layout.hpp",
  ]);
});
