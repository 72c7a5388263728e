// What a PUT promises, on one node or on several.
import assert from "node:assert/strict";
import { assertRefused, textOf } from "./node.mjs";

export async function assertCreatedOnce(nodes) {
  const workspace = (i) => nodes[0].scene.path(`w${i}`);
  const answers = await Promise.all(
    Array.from({ length: 8 }, (_, i) =>
      nodes[i % nodes.length].ask("PUT", "/v1/rooms/once", {
        body: { workspace: workspace(i) },
        headers: { "if-none-match": "*" },
      }),
    ),
  );
  const winner = answers.findIndex(({ status }) => status === 201);
  for (const answer of answers.filter((_, i) => i !== winner))
    assertRefused(answer, 412, "already_exists");
  for (const node of nodes)
    assert.equal((await node.get("/v1/rooms/once/spec")).workspace, workspace(winner));
}

export async function assertSecretsKept(nodes) {
  const [first, last] = [nodes[0], nodes.at(-1)];
  const e = { command: "misspelt", env: { KEY: "the-secret" } };
  const { path } = await first.room("edited", { resolver: null, mcpServers: { e } });
  const spec = await last.get(`${path}/spec`);
  spec.mcpServers.e.command = "mcp-server-everything";
  const put = (query, body) => last.ask("PUT", path + query, { body });
  assertRefused(await put("", spec), 400, "invalid_config", /the mask/);
  assertRefused(await put("?secrets=yes", spec), 400, "invalid_request", /keep/);
  const renamed = { ...spec, mcpServers: { other: spec.mcpServers.e } };
  assertRefused(await put("?secrets=keep", renamed), 400, "invalid_config", /mcpServers\.other\.env\.KEY/);
  assert.equal((await put("?secrets=keep", spec)).status, 200);
  assert.equal(JSON.parse(textOf(await first.post(`${path}/tools/e__get-env`))).KEY, "the-secret");
}
