// Real OMP behind the relay, in each provider's format, and with its shell in a sealed room.
import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { startProvider } from "../../peers/provider.mjs";
import { until } from "../commands/scene.mjs";
import { endOf, ofType, wholeJournal } from "./journal.mjs";
import { assertRefused, atOnce, withNode } from "./node.mjs";

const key = "sk-planted-0123456789abcdef";
const prices = { input: 3, output: 15, cacheRead: 0.3 };
const formats = {
  anthropic: { model: "claude-sonnet-4-5", base: "" },
  "openai-chat": { model: "scripted", base: "/v1" },
  "openai-responses": { model: "gpt-5", base: "/v1" },
  gemini: { model: "gemini-2.5-pro", base: "" },
};

const provider = await startProvider({ key });
const agentOf = (api, more) => ({
  model: formats[api].model,
  provider: { api, key, url: provider.url + formats[api].base, prices, ...more },
});
const bash = (command) => `CALL bash ${JSON.stringify({ command })}`;

async function serving(text) {
  const server = createServer((_, response) => response.end(text)).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `127.0.0.1:${server.address().port}`;
}

await test(
  "S1, S5: a sealed room has no key, and no way out but its allow-list",
  withNode(
    (scene) => {
      scene.env.PLANTED = key;
      return { agent: agentOf("anthropic", { key: "${PLANTED}" }) };
    },
    async (node, scene) => {
      const [allowed, other] = [await serving("from-allowed"), await serving("from-other")];
      const { path, workspace } = await node.room("a", { sandbox: { network: { allow: [allowed] } } });
      const shell = async (command) => {
        const { text, error } = await node.post(`${path}/turns`, { prompt: bash(command) });
        assert.equal(error ?? undefined, undefined);
        return text;
      };

      // The pattern keeps the key itself out of the prompt. The decoy shows that the search finds one.
      fs.mkdirSync(workspace, { recursive: true });
      fs.writeFileSync(`${workspace}/decoy`, "sk-planted-decoy");
      const places = `/proc/[0-9]*/environ /proc/[0-9]*/cmdline /etc /tmp ${scene.root} $HOME`;
      const found = await shell(`/usr/bin/grep -rhoas 'sk-plante[d]-[0-9a-z]*' ${places} | sort -u`);
      assert.deepEqual(found.match(/sk-planted-\w+/g), ["sk-planted-decoy"]);
      const agent = scene.processTable().find(({ commandLine }) => commandLine.includes("--mode\0rpc"));
      const standIn = /ROOMHOST_MODEL_API_KEY=([^\0]+)/.exec(fs.readFileSync(`/proc/${agent.pid}/environ`, "latin1"))[1];
      assert.deepEqual(heldInMemory(agent.pid, [key, standIn]), [standIn]);

      const fetched = (flags, address) => `echo "[$(curl -sS ${flags} http://${address}/healthz 2>&1)]"`;
      const own = new URL(node.url).host;
      const ways = ["", "--noproxy ''"].flatMap((flags) => [allowed, other, own].map((to) => fetched(flags, to)));
      const answers = (await shell(ways.join("; "))).match(/^(RESULT: )?\[[^\]]*/gm);
      const expected = [/from-allowed/, /Failed to connect/, /Failed to connect/, /from-allowed/, /allow/, /allow/];
      expected.forEach((pattern, place) => assert.match(answers[place], pattern));
      const notices = ofType(await wholeJournal(node, path), "notice");
      assert.deepEqual(
        notices.map(({ code, detail }) => [code, [other, own].find((address) => detail.includes(address))]),
        [other, own].map((address) => ["network_denied", address]),
      );

      const { error } = await node.post(`${path}/turns`, { prompt: "FAIL 401" });
      assert.equal(error.code, "credentials_refused");
      const told = JSON.stringify([error, await wholeJournal(node, path), await node.get(`${path}/messages`)]);
      assert.match(told, /scripted failure 401 for \*\*\*/);
      assert(!`${told}${node.running.stderr}`.includes(key));
    },
  ),
);

/** Those of the texts that are anywhere in what a process has written to its memory. */
function heldInMemory(pid, texts) {
  const memory = fs.openSync(`/proc/${pid}/mem`, "r");
  const pages = fs.openSync(`/proc/${pid}/pagemap`, "r");
  const held = new Set();
  const span = 1 << 20;
  const [bytes, map] = [Buffer.alloc(span + 4096), Buffer.alloc((span / 4096) * 8)];
  const maps = fs.readFileSync(`/proc/${pid}/smaps`, "latin1");
  for (const [, from, to] of maps.matchAll(/^(\w+)-(\w+) rw.*\n(?:.*\n)*?Rss: +(\d+)/gm)) {
    for (let at = parseInt(from, 16), end = parseInt(to, 16); at < end; at += span) {
      fs.readSync(pages, map, 0, map.length, (at / 4096) * 8);
      if (!map.some((byte, place) => place % 8 === 7 && byte >= 0x40)) continue; // None is in use.
      const read = fs.readSync(memory, bytes, 0, Math.min(bytes.length, end - at), at);
      for (const text of texts) if (bytes.subarray(0, read).includes(text)) held.add(text);
    }
  }
  for (const file of [memory, pages]) fs.closeSync(file);
  return [...held];
}

await test(
  "S2 to S4: in each format, a room with no network runs tools, is counted, cancelled and held to its budget",
  withNode({ sandbox: { network: false }, budget: { turnTokens: 240 } }, async (node) => {
    for (const api of Object.keys(formats)) {
      const { path } = await node.room(api, { agent: agentOf(api) });
      const turn = (prompt, options) => node.post(`${path}/turns`, { prompt }, options);

      const first = await turn(bash("echo $((6 * 7))"));
      assert.match(first.text, /RESULT: 42/, `${api}: ${JSON.stringify(first)}`);
      const { cost, ...tokens } = first.usage;
      assert.deepEqual(tokens, { input: 120, output: 40, cacheRead: 80, cacheWrite: 0 }, api);
      assert(Math.abs(cost - 0.000984) < 1e-12);
      assert.equal(provider.requests.at(-1).text.includes("Claude Code"), false);

      const before = provider.requests.length;
      const endless = await turn([1, 2, 3].map((each) => bash(`echo ${each}`)).join("\n"));
      assert.deepEqual([endless.status, endless.error.code], ["failed", "budget_exceeded"], api);
      assert.equal(provider.requests.length, before + 2);

      const requested = once(provider.events, "request");
      await turn("SAY partly\nHOLD", atOnce);
      const [held] = await requested;
      await node.post(`${path}/turns/3/cancel`);
      await until(
        () => "the provider's request to be closed",
        () => held.closed === "cut",
      );
      const cancelled = await endOf(node, path, 3);
      assert.deepEqual([cancelled.status, cancelled.usage.estimated], ["cancelled", true], api);

      assert.equal((await turn(`SAY ${api}\nFAIL 429 1`)).text, api);
      const entries = await wholeJournal(node, path);
      assert.deepEqual(ofType(entries, "notice").filter(({ code }) => code === "provider_error").length, 1);
      const { usage } = await node.get(`${path}/usage`);
      assert.equal(usage.input, ofType(entries, "usage").reduce((sum, entry) => sum + entry.usage.input, 0));

      await node.room(api, { agent: agentOf(api), budget: { roomCost: cost } });
      assertRefused(await node.ask("POST", `${path}/turns`, { body: { prompt: "more" } }), 402, "budget_exceeded");
      await node.post(`${path}/retire`);
    }
  }),
);

provider.close();
