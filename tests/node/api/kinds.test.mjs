// Kinds of agent, as far as no real one but OMP is needed.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { ofType, toolsIn, wholeJournal } from "./journal.mjs";
import { assertRefused, withNode, withServer } from "./node.mjs";
import { inCheckout } from "../commands/scene.mjs";

const plain = { kind: "acp", command: ["node", inCheckout("tests/peers/acp-agent.mjs")] };

await test(
  "K1: an agent that takes MCP only over stdio has the room's tools, and is told what it cannot take",
  withNode(withServer({ agent: { ...plain, instructions: "Be brief." }, toolPolicy: { deny: ["f/drop"] } }), async (node) => {
    const { path } = await node.room("a");
    const turn = (prompt, more) => node.post(`${path}/turns`, { prompt, ...more });
    const first = await turn('CALL f_say {"text":"hello"}');
    assert.equal(first.text, "<instructions>\nBe brief.\n</instructions>\nhello");
    assert.deepEqual([first.usage.input, first.usage.output], [7, 3]);
    assert.deepEqual(toolsIn(await wholeJournal(node, path)).map(({ server, name }) => [server, name]), [["f", "say"]]);
    assert.deepEqual((await node.get(path)).agent, { model: "", kind: "acp", capabilities: [] });

    const { text: tools } = await turn('CALL f_add_tool {"name":"late"}\nCHANGED\nTOOLS');
    assert.match(tools, /\bf_late\b/);
    assert.doesNotMatch(tools, /f_drop/);
    assert.match((await turn("CALL f_drop")).text, /^unknown_tool/);
    assert.equal((await turn('CALL f_sized {"bytes":900000}')).text.length, 900_000);
    assert.match((await turn("Look.", { images: [{ mimeType: "image/png", data: "AAAA" }] })).text, /image was left out/);

    await node.post(`${path}/retire`);
    await turn("Again.");
    assert.deepEqual(ofType(await wholeJournal(node, path), "notice").map(({ code }) => code), ["conversation_lost"]);
  }),
);

await test(
  "K4: each kind has its own conversation, and a change of kind is a notice",
  withNode({}, async (node, scene) => {
    const omp = await scene.scriptedAgent();
    const path = "/v1/rooms/a";
    async function turnWith(agent, prompt) {
      await node.room("a", { agent });
      return (await node.post(`${path}/turns`, { prompt })).text;
    }
    await turnWith(omp, "Remember me.");
    assert.equal(await turnWith(plain, "New here."), "New here.");
    const said = (await node.get(`${path}/messages`)).messages.map(({ role, content }) => [role, content[0].text]);
    assert.deepEqual(said, [["user", "New here."], ["assistant", "New here."]]);
    assert.equal(await turnWith(omp, "HISTORY"), "HISTORY: Remember me.");
    const notices = ofType(await wholeJournal(node, path), "notice");
    assert.deepEqual(notices.map(({ turn, code }) => [turn, code]), [[2, "agent_changed"], [3, "agent_changed"]]);
    assert.match(notices[0].detail, /now "acp".* "omp" is kept/);

    // The agent can write in the room's folder.
    const record = scene.path("state/rooms/a/conversations.json");
    fs.writeFileSync(scene.path("other"), "untouched");
    for (const spoil of [() => fs.symlinkSync(scene.path("other"), record), () => fs.mkdirSync(record)]) {
      await node.post(`${path}/retire`);
      fs.rmSync(record);
      spoil();
      assert.equal(await turnWith(plain, "Still here."), "Still here.");
    }
    assert.equal(fs.readFileSync(scene.path("other"), "utf8"), "untouched");

    await node.post(`${path}/reset`);
    await turnWith(omp, "Afresh.");
    assert.deepEqual(ofType(await wholeJournal(node, path), "notice"), []);
  }),
);

await test(
  "K5: a key that a kind cannot honour is refused when the spec is put",
  withNode({}, async (node, scene) => {
    const agent = (kind, api, more) => ({ kind, model: "m", provider: { api, key: "k" }, ...more });
    for (const [given, reason] of [
      [{ kind: "cursor" }, /kind.*"opencode"/],
      [{ kind: "claude", model: "m" }, /needs agent.provider/],
      [{ kind: "claude", model: "m", baseUrl: "http://127.0.0.1:1" }, /baseUrl cannot be honoured/],
      [agent("claude", "gemini"), /speaks only "anthropic"/],
      [agent("claude", "anthropic", { builtinTools: ["bash"] }), /"bash" is no tool.*Bash/],
      [agent("claude", "anthropic", { delivery: "native" }), /delivery cannot be honoured/],
      [agent("codex", "openai-chat"), /speaks only "openai-responses"/],
      [agent("codex", "openai-responses", { approval: "writes" }), /approval cannot be honoured.*unasked/],
      [agent("codex", "openai-responses", { builtinTools: [] }), /builtinTools cannot be honoured/],
      [agent("codex", "openai-responses", { delivery: "native", approval: { ask: ["s/*"] } }), /servers unasked/],
      [agent("gemini", "gemini", { approval: "always" }), /never asks before a command/],
      [agent("gemini", "gemini", { args: ["--yolo"] }), /cannot hold --yolo/],
      [agent("opencode", "gemini", { builtinTools: ["edit"] }), /together or not at all/],
      [agent("acp", "anthropic"), /needs agent.command/],
      [{ ...plain, approval: { ask: ["*"] } }, /approval cannot be honoured/],
      [{ ...plain, env: { KEY: "{relayKey}" } }, /none without agent.provider/],
    ]) {
      const body = { workspace: scene.path("workspaces/a"), agent: given };
      assertRefused(await node.ask("PUT", "/v1/rooms/a", { body }), 400, "invalid_config", reason);
    }

    const { path } = await node.room("a", { agent: agent("gemini", "gemini", { images: false }) });
    assert.deepEqual((await node.get(path)).agent.capabilities, ["resume", "approval", "builtinTools", "toolChanges"]);
  }),
);
