// Two tenants of one node.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import { inCheckout } from "../commands/scene.mjs";
import { assertRefused, withAgent, withNode } from "./node.mjs";

const read = ["tests/peers", "node_modules"].map((path) => fs.realpathSync(inCheckout(path)));
const sandbox = { read: [...read, inCheckout("node_modules"), dirname(process.execPath)] };

test(
  "a sandboxed agent sees its workspace but not the state folder or another room",
  withNode(withAgent({ builtinTools: ["bash"] }, { mcpServers: {} }), async (node, scene) => {
    const echo = { e: { command: inCheckout("tests/node/api/echo-server.sh") } };
    const other = await node.room("other", { agent: null, mcpServers: echo });
    await node.post(`${other.path}/start`);
    fs.writeFileSync(`${other.workspace}/plans`, "");
    const command = [
      "touch mine && echo wrote-own",
      `test -e ${other.workspace}/plans && echo saw-workspace`,
      `test -e ${scene.path("state/token")} && echo saw-token`,
      `test -e ${scene.path("state/node.db")} && echo saw-database`,
      "grep -qs 'echo-serve[r]' /proc/[0-9]*/cmdline && echo saw-process",
      "true",
    ].join("; ");
    const sightings = async (id, spec) => {
      const { path, workspace } = await node.room(id, spec);
      const prompt = `CALL bash ${JSON.stringify({ command })}`;
      const { text, error } = await node.post(`${path}/turns`, { prompt });
      assert(fs.existsSync(`${workspace}/mine`), error?.detail ?? text);
      return text.match(/saw-\w+/g) ?? [];
    };
    assert.equal((await sightings("unconfined", {})).length, 4);
    assert.deepEqual(await sightings("confined", { sandbox }), []);
  }),
);

test(
  "a room whose sandbox cannot be had does not start",
  withNode(
    (scene) => {
      scene.env.PATH = scene.path("nothing");
      const f = { ...scene.faultServer("f"), command: process.execPath };
      return { sandbox, mcpServers: { f } };
    },
    async (node, scene) => {
      const { path } = await node.room("a");
      assertRefused(await node.ask("POST", `${path}/start`), 502, "server_failed", /bubblewrap/);
      assert.deepEqual(scene.saw("f", "start"), []);
    },
  ),
);
