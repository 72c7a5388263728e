// The tools, prompts and resources that the conformance suite expects of a server, and a few tools
// for the tests of the relay.

export class RpcError extends Error {
  constructor(code, message, data) {
    super(message);
    Object.assign(this, { code, data });
  }
}

const text = (words) => ({ type: "text", text: words });
const says = (words) => ({ content: [text(words)] });
const shows = (value) => says(JSON.stringify(value));
const pixel =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const silence = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=";
const image = { type: "image", data: pixel, mimeType: "image/png" };
const embedded = (uri) => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: "Embedded text." },
});

const string = { type: "string" };
const form = (message, properties) => ({
  method: "elicitation/create",
  params: { message, requestedSchema: { type: "object", properties } },
});
const sampling = (prompt) => ({
  method: "sampling/createMessage",
  params: { messages: [{ role: "user", content: text(prompt) }], maxTokens: 100 },
});
const roots = { method: "roots/list", params: {} };
const askName = form("What is your name?", { name: string });
const confirm = form("Please confirm", { ok: { type: "boolean" } });
const choices = ["a", "b", "c"];
const titled = choices.map((value) => ({ const: value, title: value.toUpperCase() }));

const tool = (run, schema) => ({ run, definition: { inputSchema: { type: "object", ...schema } } });
const asking = (requests) => tool(async (_, call) => shows(await call.ask(requests)));
const prompt = (run, ...names) => ({
  definition: { arguments: names.map((name) => ({ name, required: true })) },
  async run(args, call) {
    return { messages: (await run(args, call)).map((content) => ({ role: "user", content })) };
  },
});

const logging = tool((_, call) => {
  for (const step of ["started", "processing", "completed"]) call.log("info", step);
  return says("Logged.");
});

const growing = (list, table, entry) =>
  tool((_, call) => {
    table()[`added_${Object.keys(table()).length}`] = entry;
    call.announce(`notifications/${list}/list_changed`);
    return says("Added one.");
  });

export const prompts = {
  test_simple_prompt: prompt(() => [text("A simple prompt.")]),
  test_prompt_with_arguments: prompt(
    ({ arg1, arg2 }) => [text(`arg1='${arg1}', arg2='${arg2}'`)],
    "arg1",
    "arg2",
  ),
  test_prompt_with_embedded_resource: prompt(
    ({ resourceUri }) => [embedded(resourceUri), text("Process the resource above.")],
    "resourceUri",
  ),
  test_prompt_with_image: prompt(() => [image, text("Describe the image above.")]),
  test_input_required_result_prompt: prompt(async (_, call) => {
    const answers = await call.ask({ user_context: form("Which context?", { context: string }) });
    return [text(answers.user_context.content.context)];
  }),
};

export const tools = {
  test_simple_text: tool(() => says("A simple text.")),
  test_image_content: tool(() => ({ content: [image] })),
  test_audio_content: tool(() => ({
    content: [{ type: "audio", data: silence, mimeType: "audio/wav" }],
  })),
  test_embedded_resource: tool(() => ({ content: [embedded("test://embedded-resource")] })),
  test_multiple_content_types: tool(() => ({
    content: [text("Three kinds:"), image, embedded("test://mixed-content-resource")],
  })),
  test_error_handling: tool(() => ({ ...says("This tool always fails."), isError: true })),
  test_tool_with_progress: tool((_, call) => {
    for (const done of [0, 50, 100]) call.progress(done, 100);
    return says("Done.");
  }),
  test_tool_with_logging: logging,
  test_logging_tool: logging,
  test_trigger_tool_change: growing("tools", () => tools, logging),
  test_trigger_prompt_change: growing("prompts", () => prompts, prompts.test_simple_prompt),
  test_header_argument: tool(shows, {
    properties: {
      region: { type: "string", "x-mcp-header": "Region" },
      shard: { type: "integer", "x-mcp-header": "Shard" },
    },
  }),
  json_schema_2020_12_tool: tool(shows, {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    $defs: { address: { $anchor: "addressDef", type: "object", properties: { city: string } } },
    properties: { address: { $ref: "#/$defs/address" }, phone: string, email: string },
    allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
    if: { required: ["address"] },
    then: { required: ["phone"] },
    else: { required: ["email"] },
    additionalProperties: false,
  }),

  test_sampling: tool(async (args, call) => shows(await call.ask({ said: sampling(args.prompt) }))),
  test_elicitation: tool(async ({ message }, call) =>
    shows(await call.ask({ said: form(message, { username: string, email: string }) })),
  ),
  test_elicitation_sep1034_defaults: asking({
    said: form("Check these", {
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  }),
  test_elicitation_sep1330_enums: asking({
    said: form("Choose", {
      untitledSingle: { type: "string", enum: choices },
      titledSingle: { type: "string", oneOf: titled },
      legacyEnum: { type: "string", enum: choices, enumNames: titled.map(({ title }) => title) },
      untitledMulti: { type: "array", items: { type: "string", enum: choices } },
      titledMulti: { type: "array", items: { anyOf: titled } },
    }),
  }),
  test_missing_capability: asking({ said: sampling("Say something") }),
  test_streaming_elicitation: asking({ confirm }),
  test_input_required_result_elicitation: asking({ user_name: askName }),
  test_input_required_result_sampling: asking({ capital_question: sampling("Capital of France?") }),
  test_input_required_result_list_roots: asking({ client_roots: roots }),
  test_input_required_result_tampered_state: asking({ confirm }),
  test_input_required_result_request_state: tool(async (_, call) => {
    await call.ask({ confirm });
    return says("state-ok");
  }),
  test_input_required_result_multiple_inputs: asking({
    user_name: askName,
    greeting: sampling("Generate a greeting"),
    client_roots: roots,
  }),
  test_input_required_result_multi_round: tool(async (_, call) => {
    const { step1 } = await call.ask({ step1: askName });
    const { step2 } = await call.ask({ step2: form("Your colour?", { color: string }) });
    return shows({ step1, step2 });
  }),
  test_input_required_result_capabilities: tool(async (_, call) => {
    const { sampling: samples, elicitation } = call.capabilities;
    const requests = {
      ...(samples && { said: sampling("Hello") }),
      ...(elicitation && { confirm }),
    };
    return shows(await call.ask(requests));
  }),

  answer_with: tool(({ result }) => result),
  fail_with: tool(({ code, data }) => {
    throw new RpcError(code, "as asked", data);
  }),
  ask_for: tool(async (requests, call) => shows(await call.ask(requests))),
  hang: tool(() => new Promise(() => {})),
  touch: tool(({ uri }, call) => {
    call.announce("notifications/resources/updated", { uri });
    return says("Touched.");
  }),
  notify: tool(({ method, params }, call) => {
    call.notify(method, params);
    return says("Sent.");
  }),
  inspect: tool((_, call) =>
    shows({ meta: call.meta, others: call.load() - 1, watched: call.watched() }),
  ),
};

const resources = {
  "test://static-text": { mimeType: "text/plain", text: "A static text." },
  "test://static-binary": { mimeType: "image/png", blob: pixel },
  "test://watched-resource": { mimeType: "text/plain", text: "A watched text." },
};

/** By method. */
export const features = {
  "resources/list": () => ({
    resources: Object.keys(resources).map((uri) => ({ uri, name: uri, description: uri })),
  }),
  "resources/templates/list": () => ({
    resourceTemplates: [{ uriTemplate: "test://template/{id}/data", name: "data" }],
  }),
  "resources/read"({ uri }, call) {
    const id = /^test:\/\/template\/(\d+)\/data$/.exec(uri)?.[1];
    const found = id ? { mimeType: "text/plain", text: `Data for ${id}` } : resources[uri];
    if (!found) throw new RpcError(call.modern ? -32602 : -32002, "no such resource", { uri });
    return { contents: [{ uri, ...found }] };
  },
  "completion/complete": ({ argument }) => ({
    completion: { values: ["paris", "park", "rome"].filter((v) => v.startsWith(argument.value)) },
  }),
};
