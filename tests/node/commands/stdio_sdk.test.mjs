// `roomhost stdio` with the official SDK as its client.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import assert from "node:assert/strict";
import { test } from "node:test";
import { Scene, program, until } from "./scene.mjs";

const scenario = (name, servers, body) =>
  test(
    name,
    Scene.play(async (scene) => {
      scene.configure({ mcpServers: servers(scene) });
      const client = new Client({ name: "test", version: "1" });
      const launch = { command: program, args: ["stdio"], cwd: scene.workspace, env: scene.env };
      await client.connect(new StdioClientTransport(launch));
      await body(client, scene).finally(() => client.close());
      await until(
        () => "the room to close",
        () => scene.processes().length === 0,
      );
    }),
  );

const faulty = (scene) => ({ s: scene.faultServer("s") });

scenario(
  "the reference servers' tools work through one room",
  () => ({
    all: { command: "mcp-server-everything" },
    files: { command: "mcp-server-filesystem", args: ["${workspaceFolder}"], prefix: false },
  }),
  async (client, scene) => {
    scene.write("notes.txt", "Buy milk");
    assert.equal(client.getServerVersion().name, "roomhost");
    const { tools } = await client.listTools();
    assert(tools.find((tool) => tool.name === "read_text_file").outputSchema);

    const path = "notes.txt";
    const read = await client.callTool({ name: "read_text_file", arguments: { path } });
    assert.deepEqual(read.structuredContent, { content: "Buy milk" });
    const sum = await client.callTool({ name: "all__get-sum", arguments: { a: 2, b: 3 } });
    assert.match(sum.content[0].text, /5/);
    await assert.rejects(client.callTool({ name: "absent" }), { code: -32602 });
  },
);

scenario("[T3][T6] a call reports progress and can be cancelled", faulty, async (client, scene) => {
  const stop = new AbortController();
  const onprogress = ({ progress }) => progress === 2 && stop.abort();
  const call = { name: "s__hold", arguments: { steps: 2 } };

  await assert.rejects(client.callTool(call, undefined, { onprogress, signal: stop.signal }));
  await scene.seen("s", "notifications/cancelled");
});

scenario("[C11] the client hears that the tools changed", faulty, async (client) => {
  let changes = 0;
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => void changes++);
  await client.listTools();

  await client.callTool({ name: "s__add_tool", arguments: { name: "fresh" } });
  await until(
    () => "list_changed",
    () => changes > 0,
  );
  assert((await client.listTools()).tools.some((tool) => tool.name === "s__fresh"));
  assert.equal(changes, 1);
});
