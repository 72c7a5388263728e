// All that crosses a room beside tool calls, for each era of client and each era of server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../commands/scene.mjs";
import { fixtureServer } from "../../conformance/fixture-room.mjs";
import { metaKey, modernClient, rawClient } from "./mcp.mjs";
import { eventually, textOf, withNode } from "./node.mjs";

const capabilities = { sampling: {}, elicitation: {}, roots: {} };
const form = (message) => ({
  method: "elicitation/create",
  params: { message, requestedSchema: { type: "object", properties: {} } },
});
const sampling = { method: "sampling/createMessage", params: { messages: [], maxTokens: 5 } };
const roots = { method: "roots/list", params: {} };
const shown = (result) => JSON.parse(textOf(result));

/** Answers as one person, and keeps all that it was asked and told. */
class Person {
  asked = [];
  told = [];

  constructor(name) {
    this.name = name;
  }

  answerTo({ method }) {
    if (method === roots.method) return { roots: [{ uri: `file:///${this.name}` }] };
    if (method === sampling.method)
      return { role: "assistant", model: this.name, content: { type: "text", text: "Hi" } };
    return { action: "accept", content: { name: this.name } };
  }

  async answer({ method, params }) {
    this.asked.push({ method, params });
    await this.readiness;
    return this.answerTo({ method });
  }

  /** The response in an HTTP answer, with all that comes before it dealt with. */
  async responseIn({ body, stream }, reply) {
    for (let next = 0; !body; next++) {
      await until(
        () => "a message",
        () => stream.events.length > next,
      );
      const message = stream.events[next];
      if (!message.method) return message;
      if (message.id === undefined) this.told.push(message);
      else await reply(message.id, await this.answer(message));
    }
    return body;
  }

  call = async (name, args, more, options) =>
    (await this.request("tools/call", { name, arguments: args, ...more }, options)).result;
}

/** Each gives a person `request`, `wantLogs` and `subscribe`, in the ways of one era. */
const eras = {
  async legacy(node, room, person) {
    const client = await rawClient(node, room, capabilities);
    const post = (message, options) => client.ask("POST", { jsonrpc: "2.0", ...message }, options);
    const reply = (id, result) => post({ id, result });
    person.post = post;
    person.request = async (method, params, options) =>
      person.responseIn(await post({ id: 1, method, params }, options), reply);
    person.wantLogs = (level) => person.request("logging/setLevel", { level });
    person.subscribe = async (uri) => {
      await person.request("resources/subscribe", { uri });
      return (await client.ask("GET")).stream;
    };
  },
  modern(node, room, person) {
    const client = modernClient(node, room, capabilities);
    const meta = {};
    person.request = async (method, params = {}, options) => {
      const all = { ...params, _meta: { ...meta, ...params._meta } };
      const response = await person.responseIn(await client.ask(method, all, options));
      if (response.result?.resultType !== "input_required") return response;
      const { requestState, inputRequests } = response.result;
      const inputResponses = {};
      for (const [key, request] of Object.entries(inputRequests))
        inputResponses[key] = await person.answer(request);
      return person.request(method, { ...params, requestState, inputResponses }, options);
    };
    person.wantLogs = (level) => (meta[metaKey("logLevel")] = level);
    person.subscribe = async (uri) => {
      const notifications = { resourceSubscriptions: [uri] };
      return (await client.ask("subscriptions/listen", { notifications })).stream;
    };
  },
};

async function join(node, room, era, name) {
  const person = new Person(name);
  await eras[era](node, room, person);
  return person;
}

async function checkOffers(ann, era) {
  const marks = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  const uri = "test://template/7/data";
  const { _meta, ...read } = (await ann.request("resources/read", { uri })).result;
  const contents = [{ uri, mimeType: "text/plain", text: "Data for 7" }];
  assert.deepEqual(read, { contents, ...(era === "modern" && marks) });
  assert.equal(_meta?.[metaKey("serverInfo")].name, era === "modern" ? "roomhost" : undefined);

  assert.equal((await ann.request("resources/list")).result.resources.length, 3);
  assert.equal((await ann.request("resources/templates/list")).result.resourceTemplates.length, 1);
  assert.equal((await ann.request("prompts/list", { cursor: "next" })).error.code, -32602);
  assert.equal((await ann.request("prompts/get", { name: "absent" })).error.code, -32602);
  const ref = { type: "ref/prompt", name: "test_prompt_with_arguments" };
  const completed = await ann.request("completion/complete", {
    ref,
    argument: { name: "arg1", value: "par" },
  });
  assert.deepEqual(completed.result.completion.values, ["paris", "park"]);

  const list = await ann.call("answer_with", { result: { content: [], structuredContent: [1] } });
  const asText = [[{ type: "text", text: "[1]" }], undefined];
  assert.deepEqual([list.content, list.structuredContent], era === "modern" ? [[], [1]] : asText);
}

async function checkInputs(ann) {
  const requests = { one: form("Who?"), two: sampling, three: roots };
  const answers = Object.entries(requests).map(([key, request]) => [key, ann.answerTo(request)]);
  assert.deepEqual(shown(await ann.call("ask_for", requests)), Object.fromEntries(answers));
  assert.deepEqual(ann.asked, Object.values(requests));
  const rounds = shown(await ann.call("test_input_required_result_multi_round"));
  assert.deepEqual(Object.keys(rounds), ["step1", "step2"]);
  assert.equal(ann.asked.length, 5);
}

async function checkNotices(ann) {
  await ann.wantLogs("error");
  await ann.call("test_logging_tool");
  assert.deepEqual(ann.told, []);
  await ann.wantLogs("info");
  await ann.call("test_logging_tool");
  assert.deepEqual(
    ann.told.map(({ params }) => params.data),
    ["started", "processing", "completed"],
  );

  const uri = "test://watched-resource";
  const updates = await ann.subscribe(uri);
  await eventually("the server to hear of it", async () =>
    shown(await ann.call("inspect")).watched.includes(uri),
  );
  await ann.call("touch", { uri });
  assert.equal((await updates.find({ method: "notifications/resources/updated" })).params.uri, uri);
}

async function checkTrace(ann) {
  const [inHeader, inMeta] = ["a", "b"].map((c) => `00-${c.repeat(32)}-${c.repeat(16)}-01`);
  const headers = { traceparent: inHeader, tracestate: "k=v" };
  const seen = async (_meta) => shown(await ann.call("inspect", {}, { _meta }, { headers })).meta;
  const { traceparent, tracestate, tenant } = await seen({ tenant: "t" });
  assert.deepEqual([traceparent, tracestate, tenant], [inHeader, "k=v", "t"]);
  assert.equal((await seen({ traceparent: inMeta })).traceparent, inMeta);
}

/** Bob calls while Ann's question is open. A legacy server cannot say which of them it then asks. */
async function checkPrivacy(ann, bob, serverEra) {
  let release;
  ann.asked = [];
  ann.readiness = new Promise((resolve) => (release = resolve));
  const hers = ann.call("ask_for", { said: form("For Ann") });
  await until(
    () => "Ann's question",
    () => ann.asked.length > 0,
  );
  const his = await bob.call("ask_for", { said: form("For Bob") });
  await bob.post?.({ id: "input-6", result: { action: "decline" } });
  release();
  assert.equal(shown(await hers).said.content.name, "ann");
  assert.deepEqual(ann.asked, [form("For Ann")]);
  assert.deepEqual(bob.asked, serverEra === "modern" ? [form("For Bob")] : []);
  assert.equal(his && shown(his).said.content.name, serverEra === "modern" ? "bob" : undefined);
  assert.equal(shown(await bob.call("ask_for", { said: form("Again") })).said.content.name, "bob");
  assert.deepEqual(bob.told, []);
}

for (const serverEra of ["legacy", "modern"])
  for (const era of ["legacy", "modern"])
    test(
      `[M5] a ${era} client gets all of a ${serverEra} server, and nothing that is for another`,
      withNode({ mcpServers: { f: fixtureServer(serverEra) } }, async (node) => {
        const room = await node.room("a");
        const [ann, bob] = [await join(node, room, era, "ann"), await join(node, room, era, "bob")];
        await checkOffers(ann, era);
        await checkInputs(ann);
        await checkPrivacy(ann, bob, serverEra);
        await checkNotices(ann);
        await checkTrace(ann);
      }),
    );

test(
  "a legacy client's refusal reaches the server, and a call that ends withdraws its requests",
  withNode({ mcpServers: { f: fixtureServer("legacy") } }, async (node) => {
    const room = await node.room("a");
    const client = await rawClient(node, room, capabilities);
    const asked = async () => {
      const { stream } = await client.call(1, "ask_for", { said: sampling });
      return [stream, (await stream.find({ method: sampling.method })).id];
    };
    const [refused, first] = await asked();
    const error = { code: -1, message: "The user said no" };
    assert.equal((await client.ask("POST", { jsonrpc: "2.0", id: first, error })).status, 202);
    assert.deepEqual((await refused.ended()).at(-1).error, error);

    const headers = { accept: "application/json" };
    const deaf = await client.call(1, "ask_for", { said: sampling }, { headers });
    assert(deaf.body.error, "a response that cannot be a stream takes no request");

    const [fenced, second] = await asked();
    await node.post(`${room.path}/retire`);
    const [, withdrawal, response] = await fenced.ended();
    assert.deepEqual(
      [withdrawal.method, withdrawal.params],
      ["notifications/cancelled", { requestId: second }],
    );
    assert.match(textOf(response.result), /^generation_retired: /);
  }),
);

test(
  "[M5] news waits for a legacy client's stream, and only its own visits are reported to it",
  withNode({ mcpServers: { f: fixtureServer("legacy") } }, async (node) => {
    const room = await node.room("a");
    const [ann, bob] = [await rawClient(node, room), await rawClient(node, room)];
    const params = { elicitationId: "hers" };
    await ann.call(1, "fail_with", { code: -32042, data: { elicitations: [params] } });
    const completion = "notifications/elicitation/complete";
    await bob.call(1, "notify", { method: completion, params });
    await bob.call(1, "test_trigger_tool_change");

    const change = "notifications/tools/list_changed";
    async function heardBy(client) {
      const { stream } = await client.ask("GET");
      await stream.find({ method: change });
      await client.ask("DELETE");
      return (await stream.ended()).map(({ method }) => method);
    }
    assert.deepEqual(await heardBy(bob), [change]);
    assert.deepEqual(await heardBy(ann), [completion, change]);
  }),
);
