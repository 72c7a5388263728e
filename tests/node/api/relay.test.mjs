// The relay as its agent finds it: with each provider's own SDK, and with what no SDK would send.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { request } from "node:http";
import { after, test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { startProvider } from "../../peers/provider.mjs";
import { inCheckout, until } from "../commands/scene.mjs";
import { ofType, wholeJournal } from "./journal.mjs";
import { eventually, withNode } from "./node.mjs";

const key = "sk-real-0123456789abcdef";
const provider = await startProvider({ key });
after(() => provider.close());

const chatAt = (url, more) => ({ api: "openai-chat", url: `${url}/v1`, key, ...more });
const saying = (content) => ({ model: "m", max_tokens: 9, messages: [{ role: "user", content }] });

/** Starts a room, and gives what its agent was given. */
async function started(node, id, settings) {
  const { path, workspace } = await node.room(id, { agent: { model: "m", provider: settings } });
  await node.post(`${path}/start`);
  const { pid } = node.scene.processTable().find(({ cwd, commandLine }) => cwd === workspace && commandLine.includes("--mode\0rpc"));
  const env = Object.fromEntries(fs.readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").map((pair) => pair.split(/=(.*)/s)));
  const [{ baseUrl }] = Object.values(JSON.parse(fs.readFileSync(`${env.PI_CODING_AGENT_DIR}/models.yml`)).providers);
  const [baseURL, apiKey] = [baseUrl.replace(/\/v1beta$/, ""), env.ROOMHOST_MODEL_API_KEY];
  const headers = { authorization: `Bearer ${apiKey}` };
  return {
    path,
    client: { baseURL, apiKey, maxRetries: 0 },
    headers,
    ask: (script, options) =>
      fetch(`${baseURL}/chat/completions`, { method: "POST", headers, body: JSON.stringify({ ...saying(script), stream: true }), ...options }),
    usage: async () => (await node.get(`${path}/usage`)).usage,
    notices: async () => ofType(await wholeJournal(node, path), "notice"),
  };
}

async function joined(stream, textOf) {
  let text = "";
  for await (const piece of await stream) text += textOf(piece) ?? "";
  return text;
}

const sdks = {
  anthropic(client) {
    const { messages } = new Anthropic(client);
    return {
      whole: async (script, model) => (await messages.create({ ...saying(script), model })).content[0].text,
      streamed: (script) => messages.stream(saying(script)).finalText(),
      count: async () => (await messages.countTokens(saying("a"))).input_tokens,
    };
  },
  "openai-chat"(client) {
    const { completions } = new OpenAI(client).chat;
    return {
      whole: async (script, model) => (await completions.create({ ...saying(script), model })).choices[0].message.content,
      streamed: (script) => joined(completions.create({ ...saying(script), stream: true }), ({ choices }) => choices[0]?.delta.content),
    };
  },
  "openai-responses"(client) {
    const { responses } = new OpenAI(client);
    return {
      whole: async (input, model) => (await responses.create({ model, input })).output_text,
      streamed: (input) => joined(responses.create({ model: "m", input, stream: true }), ({ delta }) => delta),
      count: async () => (await responses.inputTokens.count({ model: "m", input: "a" })).input_tokens,
    };
  },
  gemini({ baseURL, apiKey }) {
    const { models } = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: baseURL } });
    return {
      whole: async (contents, model) => (await models.generateContent({ model, contents })).text,
      streamed: (contents) => joined(models.generateContentStream({ model: "m", contents }), ({ text }) => text),
      count: async () => (await models.countTokens({ model: "m", contents: "a" })).totalTokens,
    };
  },
};

test(
  "S1 to S3: each provider's SDK works through the relay, is counted, and understands its refusals",
  withNode({}, async (node) => {
    for (const [api, open] of Object.entries(sdks)) {
      const url = provider.url + (api.startsWith("openai") ? "/v1" : "");
      const alsoModels = { small: { input: 0, output: 0 } };
      const room = await started(node, api, { api, url, key, prices: { input: 1e6, output: 0, cacheRead: 0 }, alsoModels });
      const sdk = open(room.client);
      assert.deepEqual([await sdk.whole("SAY one", "small"), await sdk.streamed("SAY two")], ["one", "two"], api);
      if (sdk.count) assert.equal(await sdk.count(), 100);
      assert(!JSON.stringify(provider.requests).includes(room.client.apiKey));

      const relayed = provider.requests.length;
      await assert.rejects(sdk.whole("a", "dearer"), { status: 403, message: /alsoModels/ });
      await assert.rejects(open({ ...room.client, apiKey: key }).whole("a", "m"), { status: 401 });
      assert.equal(provider.requests.length, relayed);
      await assert.rejects(sdk.whole("FAIL 429", "m"), { status: 429, message: /failure 429 for \*\*\*/ });

      await eventually("both notices", async () => (await room.notices()).length === 2);
      assert.deepEqual((await room.notices()).map(({ code }) => code), ["request_refused", "provider_error"]);
      assert.deepEqual(await room.usage(), { input: 120, output: 40, cacheRead: 80, cacheWrite: 0, cost: 60 }, api);
      await node.post(`${room.path}/retire`);
    }
  }),
);

test(
  "S1 to S3: a reply that fails, breaks off or redirects is reported, and gives no secret away",
  withNode({}, async (node) => {
    const room = await started(node, "a", chatAt(provider.url, { headers: { "x-secret": "of-the-team" } }));
    const failed = await room.ask("FAIL 500");
    assert.deepEqual([failed.status, failed.headers.get("retry-after"), failed.headers.get("set-cookie")], [500, "0", null]);
    assert.equal(failed.headers.get("x-request-id"), "for ***");
    assert.match(await failed.text(), /failure 500 for \*\*\* \*\*\*"/);
    const relayed = provider.requests.length;
    assert.equal((await room.ask(`REDIRECT ${provider.url}/v1/chat/completions`)).status, 424);
    assert.equal((await room.ask("a", { headers: { ...room.headers, "content-encoding": "gzip" } })).status, 415);
    assert.equal(provider.requests.length, relayed + 1);
    assert.equal((await room.usage()).input, 0);

    assert.match(await (await room.ask("SAY begun\nBREAK 503")).text(), /begun[^]*failure 503 for \*\*\* \*\*\*"/);
    await assert.rejects((await room.ask("SAY begun\nDROP")).text(), /terminated/);
    const { estimated, input, output } = await room.usage();
    assert(estimated && input > 0 && output > 0);
    await eventually("five notices", async () => (await room.notices()).length === 5);
    assert.doesNotMatch(JSON.stringify(await room.notices()) + node.running.stderr, /sk-real|of-the-team/);
  }),
);

test(
  "S2, S4: eight requests are under way at most, and each is closed with its client or its generation",
  withNode({}, async (node) => {
    const room = await started(node, "a", chatAt(provider.url));
    const before = provider.requests.length;
    const states = () => provider.requests.slice(before).map(({ closed }) => closed ?? "open");
    const leaving = new AbortController();
    await room.ask("HOLD", { signal: leaving.signal });
    const held = await Promise.all(Array.from({ length: 7 }, () => room.ask("HOLD")));
    const ninth = room.ask("HOLD");
    // A later request has been answered, so the ninth has had its chance.
    assert.equal((await room.ask("a", { body: "{}" })).status, 400);
    assert.equal(states().length, 8);
    leaving.abort();
    held.push(await ninth);
    await until(states, () => states()[0] === "cut");

    await node.post(`${room.path}/retire`);
    for (const reply of held) await assert.rejects(reply.text());
    await until(states, () => states().every((state) => state === "cut"));
    const next = await started(node, "a", chatAt(provider.url));
    assert.equal((await next.ask("a", { headers: room.headers })).status, 401);
  }),
);

test(
  "S2: a reply waits for an agent that does not read, while others flow",
  withNode({}, async (node) => {
    const room = await started(node, "a", chatAt(provider.url));
    const size = 40e6;
    const asking = request(`${room.client.baseURL}/chat/completions`, { method: "POST", headers: room.headers });
    const [unread] = await once(asking.end(JSON.stringify({ ...saying(`FILL ${size}`), stream: true })), "response");
    const record = provider.requests.at(-1);
    const bytesOf = async (stream) => {
      let bytes = 0;
      for await (const piece of stream) bytes += piece.length;
      return bytes;
    };
    const all = await bytesOf((await room.ask(`FILL ${size}`)).body);
    assert(record.sent < size / 2, `${record.sent} bytes left the provider`);
    assert((await bytesOf(unread)) > size && all > size);
  }),
);

test(
  "S1, S3: a resolver's key goes only to a provider that is trusted, is never stored, and is resolved afresh",
  withNode(
    (scene) => ({ resolver: { command: ["node", inCheckout("tests/peers/resolver.mjs"), scene.root] }, agent: { model: "m" } }),
    async (node, scene) => {
      const [caFile, keyFile] = ["cert.pem", "key.pem"].map(scene.path);
      const signing = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
      execFileSync("openssl", [...signing.split(" "), "-out", caFile, "-keyout", keyFile], { stdio: "pipe" });
      const secure = await startProvider({ key, tls: { cert: fs.readFileSync(caFile), key: fs.readFileSync(keyFile) } });
      after(() => secure.close());
      const answer = (more) => fs.writeFileSync(scene.path("answer"), JSON.stringify({ mcpServers: {}, provider: chatAt(secure.url, more) }));

      answer({});
      const untrusting = await started(node, "untrusting");
      assert.match(await (await untrusting.ask("a")).text(), /certificate/);
      assert.deepEqual(secure.requests, []);

      const { path } = await node.room("a");
      answer({ caFile, key: "sk-real-but-revoked" });
      assert.equal((await node.post(`${path}/turns`, { prompt: "SAY in" })).error.code, "credentials_refused");
      answer({ caFile });
      assert.equal((await node.post(`${path}/turns`, { prompt: "SAY in" })).text, "in");
      assert.equal((await scene.shell(`grep -rl sk-real ${scene.path("state")}`)).stdout, "");
    },
  ),
);
