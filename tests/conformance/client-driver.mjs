// The client under test in `conformance client --command "node client-driver.mjs"`. It puts the
// suite's server in a room of the real program, $ROOMHOST, and uses it through `roomhost stdio`.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { StdioClient } from "../support/stdio-client.mjs";
import { signInAndCall } from "./client-auth.mjs";

const {
  ROOMHOST: program,
  MCP_CONFORMANCE_SCENARIO: scenario = "",
  MCP_CONFORMANCE_CONTEXT: contextText = "{}",
} = process.env;
assert(program, "set ROOMHOST to the path of the program");
const context = JSON.parse(contextText);

/** Plays a person who accepts a form as it is filled in. */
function acceptDefaults({ requestedSchema }) {
  const fields = Object.entries(requestedSchema.properties);
  const filled = fields.map(([name, { default: given, type }]) => [
    name,
    given ?? (type === "boolean" ? true : undefined),
  ]);
  return { action: "accept", content: Object.fromEntries(filled) };
}

const callEach = (client, tools) =>
  Promise.all(tools.map(({ name }) => client.call(name, { region: "north" })));

/** What is left to do once the tools are listed. */
const scenarios = {
  initialize() {},
  "json-schema-ref-no-deref"() {},
  "request-metadata"() {},
  tools_call: (client) => client.call("add_numbers", { a: 2, b: 3 }),
  "elicitation-sep1034-client-defaults": (client) =>
    client.call("test_client_elicitation_defaults"),
  "sse-retry": (client) => client.call("test_reconnection"),
  "sep-2322-client-request-state": callEach,
  "http-invalid-tool-headers": callEach,
  async "http-custom-headers"(client) {
    for (const call of context.toolCalls) await client.call(call.name, call.arguments);
  },
  async "http-standard-headers"(client, tools) {
    await callEach(client, tools);
    const { resources } = await client.request("resources/list");
    await client.request("resources/read", { uri: resources[0].uri });
    const { prompts } = await client.request("prompts/list");
    await client.request("prompts/get", { name: prompts[0].name });
  },
};

/** Runs `use` as a client of a room that has this one server. */
async function inRoom(server, use) {
  const folder = mkdtempSync(join(tmpdir(), "roomhost-conformance-"));
  const config = { mcpServers: { suite: { ...server, prefix: false } } };
  writeFileSync(join(folder, "roomhost.json"), JSON.stringify(config));
  const client = new StdioClient(program, ["stdio", "--state", join(folder, "state")], {
    cwd: folder,
  });
  try {
    client.answers["elicitation/create"] = acceptDefaults;
    await client.initialize({ elicitation: {} });
    await use(client, (await client.request("tools/list")).tools);
  } finally {
    await client.close();
    rmSync(folder, { recursive: true });
  }
}

// No era is pinned, so each scenario tests the detection too.
if (scenario.startsWith("auth/")) {
  await signInAndCall(scenario, context, process.argv.at(-1));
} else {
  assert(Object.hasOwn(scenarios, scenario), `no steps are known for the scenario "${scenario}"`);
  await inRoom({ url: process.argv.at(-1) }, scenarios[scenario]);
}
