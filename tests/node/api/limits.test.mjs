// A room that passes its limit of memory, processes or disk, with real OMP.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ofType, wholeJournal } from "./journal.mjs";
import { eventually, withAgent, withNode } from "./node.mjs";

const mib = 1 << 20;

/** Each takes a bounded amount, and then waits to be ended. */
const cases = [
  { limits: { memoryBytes: 400 * mib }, command: `python3 -c "held = b'x' * ${450 * mib}; import time; time.sleep(100)"` },
  { limits: { processes: 10 }, command: "sh -c 'for _ in $(seq 20); do (setsid sleep 100 &); done; sleep 100'" },
  { limits: { diskBytes: 8 * mib }, command: `head -c ${9 * mib} /dev/urandom > big; sleep 100` },
];

test(
  "S6: past a limit the turn fails for good, and another room goes on",
  withNode(withAgent({ recovery: "resume", builtinTools: ["bash"] }, { mcpServers: {} }), async (node) => {
    const other = await node.room("other");
    await node.post(`${other.path}/start`);

    async function overrun({ limits, command }) {
      const [key] = Object.keys(limits);
      const { path } = await node.room(key, { limits, sandbox: key === "memoryBytes" });
      await node.post(`${path}/start`);
      await eventually(`${key} in the status`, async () => (await node.get(path)).resources?.[key] > 0);
      const { resources } = await node.get(path);
      assert.deepEqual(Object.keys(resources), key === "diskBytes" ? [key] : ["memoryBytes", "processes"]);
      assert(resources[key] < limits[key]);

      const { status, error } = await node.post(`${path}/turns`, { prompt: `CALL bash ${JSON.stringify({ command })}` });
      assert.deepEqual([status, error?.code], ["failed", "limit_exceeded"], error?.detail);
      assert.match(error.detail, new RegExp(`limits.${key}`));
      await eventually("the room to retire", async () => (await node.get(path)).state === "idle");
      const { generation, lastError } = await node.get(path);
      assert.deepEqual([generation, lastError.code], [1, "limit_exceeded"]);
      assert.deepEqual(ofType(await wholeJournal(node, path), "turn.resumed"), []);
    }
    await Promise.all(cases.map(overrun));

    assert.equal((await node.post(`${other.path}/turns`, { prompt: "Hello" })).status, "completed");
    const { generation, resources } = await node.get(other.path);
    assert.deepEqual([generation, resources], [1, undefined]);
  }),
);
