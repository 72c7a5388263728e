// The official SDK's client and the reference server-everything: a room between them changes nothing.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { program, until } from "../commands/scene.mjs";
import { eventually, withNode } from "./node.mjs";

const capabilities = { sampling: {}, elicitation: { form: {}, url: {} } };
const byName = (items) => Object.fromEntries(items.map((item) => [item.name, item]));

/** All that a client can learn this way. */
async function explore(transport) {
  const client = new Client({ name: "test", version: "1" }, { capabilities });
  const asked = [];
  const answering = (result) => (request) => asked.push(request.params) && result;
  const content = { type: "text", text: "Paris" };
  client.setRequestHandler(
    CreateMessageRequestSchema,
    answering({ role: "assistant", model: "m", content }),
  );
  client.setRequestHandler(
    ElicitRequestSchema,
    answering({ action: "accept", content: { name: "Ann" } }),
  );
  await client.connect(transport);
  // The server adds these tools only after it has been greeted.
  const tools = async () => byName((await client.listTools()).tools);
  await eventually("all tools", async () => "trigger-sampling-request" in (await tools()));

  const call = (name, args) => client.callTool({ name, arguments: args });
  const { resources } = await client.listResources();
  const ref = { type: "ref/prompt", name: "completable-prompt" };
  const visit = { url: "https://example.test/", elicitationId: "e" };
  const found = {
    tools: await tools(),
    resources: byName(resources),
    templates: byName((await client.listResourceTemplates()).resourceTemplates),
    prompts: byName((await client.listPrompts()).prompts),
    document: await client.readResource({
      uri: resources.find(({ name }) => name === "features.md").uri,
    }),
    templated: (await client.readResource({ uri: "demo://resource/dynamic/text/3" })).contents[0]
      .uri,
    prompt: await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
    completion: await client.complete({ ref, argument: { name: "department", value: "E" } }),
    links: await call("get-resource-links", { count: 2 }),
    structured: await call("get-structured-content", { location: "Chicago" }),
    sampled: await call("trigger-sampling-request", { prompt: "Capital of France?" }),
    elicited: await call("trigger-elicitation-request", {}),
    visited: await call("trigger-url-elicitation", visit),
    asked,
  };
  await client.close();
  return found;
}

/** Tasks are not relayed. */
function withoutTasks(tools) {
  const plain = Object.values(tools).filter(
    ({ execution }) => execution?.taskSupport !== "required",
  );
  for (const tool of plain) delete tool.execution;
  return byName(plain);
}

test(
  "the SDK gets the same tools, resources, prompts, sampling and elicitation as it does directly",
  withNode(
    { mcpServers: { all: { command: "mcp-server-everything", prefix: false } } },
    async (node, scene) => {
      const started = (command, ...args) =>
        new StdioClientTransport({
          command,
          args,
          cwd: scene.workspace,
          env: scene.env,
          stderr: "ignore",
        });
      const direct = await explore(started("mcp-server-everything"));
      assert.equal(direct.asked.length, 3);
      const expected = { ...direct, tools: withoutTasks(direct.tools) };

      assert.deepEqual(await explore(started(program, "stdio")), expected);
      await until(
        () => "only the node to be left",
        () => scene.processes().length === 1,
      );

      const { path, token } = await node.room("a");
      const requestInit = { headers: { authorization: `Bearer ${token}` } };
      const url = new URL(`${node.url}${path}/mcp`);
      assert.deepEqual(
        await explore(new StreamableHTTPClientTransport(url, { requestInit })),
        expected,
      );
    },
  ),
);
