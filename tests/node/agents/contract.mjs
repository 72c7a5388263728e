// What holds with every agent that speaks ACP, on the real one: node contract.mjs KIND
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startProvider, toolsOf } from "../../peers/provider.mjs";
import { assertSound, endOf, ofType, openQuestions, toolsIn, wholeJournal } from "../api/journal.mjs";
import { RunningNode, assertRefused, atOnce, eventually, withNode } from "../api/node.mjs";
import { Scene, until } from "../commands/scene.mjs";
import { agentOf, key, kinds, plant, sealed, shellCall } from "./kinds.mjs";

const kind = process.argv[2];
const provider = await startProvider({ key });

const shell = (command) => shellCall(kind, command);
const lastRequest = () => provider.requests.findLast(({ body }) => body.tools);
const longName = "a_tool_whose_name_is_too_long_for_a_provider_once_it_has_a_prefix";
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

/** A room with the fault server as `f`. */
async function roomIn(node, agent, more) {
  const mcpServers = { f: node.scene.faultServer("f", "--writes") };
  const spec = { mcpServers, agent: agentOf(kind, provider, agent), ...more };
  const room = await node.room("a", spec);
  const { capabilities } = (await node.get(room.path)).agent;
  return {
    ...room,
    spec,
    can: (capability) => capabilities.includes(capability),
    turn: (prompt, rest) => node.scene.node.post(`${room.path}/turns`, { prompt, ...rest }),
    begin: async (prompt) => (await node.post(`${room.path}/turns`, { prompt }, atOnce)).turn,
    journal: async (turn) => (await wholeJournal(node.scene.node, room.path)).filter((each) => !turn || each.turn === turn),
  };
}

async function completed(outcome) {
  const { status, text, error } = await outcome;
  assert.equal(status, "completed", JSON.stringify(error));
  return text;
}

function filesWith(texts, folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return filesWith(texts, path);
    const content = entry.isFile() ? fs.readFileSync(path, "latin1") : "";
    return texts.some((text) => content.includes(text)) ? [path] : [];
  });
}

await test(
  "K1, K2, K6, N1, N6: a cold room's first turn uses a tool and the shell, and nothing that was planted runs",
  withNode({}, async (node, scene) => {
    const traps = scene.path("traps");
    for (const folder of ["workspaces/a", "home"]) plant(scene.path(folder), traps);
    const mcpServers = { f: scene.faultServer("f"), long: scene.faultServer("long", "--tool", longName) };
    const room = await roomIn(node, { instructions: "Sign as Quillfeather." }, { mcpServers });

    const before = provider.requests.length;
    const first = await room.turn(`CALL f_say {"text":"from f"}\n${shell("echo $((6 * 7)) | tee made")}`);
    assert.match(await completed(first), /from f[^]*42/);
    assert.equal(fs.readFileSync(`${room.workspace}/made`, "utf8"), "42\n");
    assert.equal(provider.requests.slice(before).filter(({ url }) => !/count/i.test(url)).length, 3);
    assert.deepEqual(first.usage, { input: 180, output: 60, cacheRead: 120, cacheWrite: 0, cost: 0 });
    const entries = await room.journal();
    const pair = ["tool.started", "tool.ended"];
    assert.deepEqual(
      entries.map(({ type }) => type).filter((type) => type !== "usage"),
      ["turn.queued", "turn.started", ...pair, ...pair, "message", "turn.ended"],
      JSON.stringify(ofType(entries, "notice")),
    );
    assert.equal(ofType(entries, "usage").length, 3);
    const [bridged, own] = toolsIn(entries);
    assert.deepEqual(
      [bridged.server, bridged.name, bridged.arguments, bridged.outcome, bridged.result.content],
      ["f", "say", { text: "from f" }, "ok", [{ type: "text", text: "from f" }]],
    );
    assert.deepEqual([own.server, own.outcome], [undefined, "ok"]);
    assert.match(own.arguments.command, /tee made/);
    assert.match(JSON.stringify(own.result.content), /42/);

    const offered = toolsOf(lastRequest().body).map(({ name, namespace }) => (namespace ? `${namespace}__${name}` : name));
    assert(offered.some((name) => name.includes("long_a_tool")) && offered.every((name) => name.length <= 64), `${offered}`);
    assert.match(lastRequest().text, /Sign as Quillfeather/);

    for (const command of ["/compact", " /init"]) {
      assert.equal(await completed(room.turn(`${command} now\nSAY as text`)), "as text");
      assert(lastRequest().text.includes(`${command} now`));
    }
    await completed(room.turn("SAY seen", { images: [{ mimeType: "image/png", data: pixel }] }));
    assert.match(lastRequest().text, /"(image|image_url|input_image)"[,:]|"inlineData"/);

    const { messages } = await node.get(`${room.path}/messages`);
    assert.deepEqual(
      messages.slice(0, 6).map(({ role, content }) => `${role} ${content[0].type}`),
      ["user text", "assistant toolCall", "toolResult text", "assistant toolCall", "toolResult text", "assistant text"],
    );
    assert.deepEqual(fs.readdirSync(traps), []);

    // Another room finds nothing that it can use among this one's ports.
    const ownPorts = [node.url, provider.url].map((url) => new URL(url).port);
    const listening = execFileSync("ss", ["-Hltn"], { encoding: "utf8" }).match(/\S+:\d+(?= )/g);
    const opened = listening.filter((address) => !ownPorts.includes(address.split(":").pop()));
    assert(opened.length >= 2);
    for (const address of opened) {
      assert.match(address, /^127\.0\.0\.1:/);
      for (const [method, path] of [["GET", "/session"], ["POST", "/mcp"]])
        assert.equal((await fetch(`http://${address}${path}`, { method })).status, 401, address);
    }

    const failed = await room.turn("FAIL 500");
    assert.deepEqual([failed.status, failed.error.code, failed.text], ["failed", "agent_failed", ""]);
    assert.match(failed.error.detail, /HTTP 500/);
    const refused = await room.turn("FAIL 401");
    assert.deepEqual([refused.status, refused.error.code], ["failed", "credentials_refused"]);
    assert.equal(await completed(room.turn("SAY well again")), "well again");
    assertSound(await room.journal());
  }),
);

await test(
  "K3, J4, J5, N5: approving, denying, cancelling and steering",
  withNode({}, async (node, scene) => {
    plant(scene.path("workspaces/a"), scene.path("traps"));
    const asksOwn = kinds[kind].reader !== undefined;
    const room = await roomIn(node, { approval: asksOwn ? "writes" : { ask: ["f/*"] } });
    assert.equal(room.can("approval"), asksOwn);
    async function ask(prompt, answer) {
      const turn = await room.begin(prompt);
      const [question] = await openQuestions(node, room.path);
      if (answer) await node.post(`${room.path}/answers/${question.id}`, answer);
      else await node.post(`${room.path}/turns/${turn}/cancel`);
      return { turn, question };
    }
    async function settled({ turn }) {
      const { status, text } = await endOf(node, room.path, turn);
      return { status, text, outcomes: toolsIn(await room.journal(turn)).map(({ outcome }) => outcome) };
    }
    const assertEnds = ({ status, outcomes }, ...expected) => assert.deepEqual([status, ...outcomes], expected);

    const approved = await ask('CALL f_say {"text":"approved"}', { value: "Approve" });
    assert.deepEqual(approved.question.tool, { id: "1.1", server: "f", name: "say", arguments: { text: "approved" } });
    assertEnds(await settled(approved), "completed", "ok");
    const denied = await settled(await ask('CALL f_say {"text":"denied"}', { value: "Deny", reason: "not today" }));
    assertEnds(denied, "completed", "denied");
    assert.match(denied.text, /not today/);
    assertEnds(await settled(await ask('CALL f_say {"text":"cancelled"}')), "cancelled", "denied");
    assert.equal(scene.saw("f", "tools/call").length, 1);

    const held = await ask("CALL f_hold", { value: "Approve" });
    await scene.seen("f", "tools/call", 2);
    const steer = (turn, prompt) => node.ask("POST", `${room.path}/turns/${turn}/steer`, { body: { prompt } });
    const dropped = await steer(held.turn, "Mind the heron.");
    if (room.can("steering")) assert.equal(dropped.status, 202);
    else assertRefused(dropped, 409, "unsupported");
    await node.post(`${room.path}/turns/${held.turn}/cancel`);
    assertEnds(await settled(held), "cancelled", "cancelled");
    await scene.seen("f", "notifications/cancelled");
    assert.equal(await completed(room.turn("SAY next")), "next");
    assert.doesNotMatch(lastRequest().text, /heron/);

    if (room.can("steering")) {
      const before = provider.requests.length;
      const stalled = await room.begin("STALL");
      await eventually("its request", () => provider.requests.length > before);
      assert.equal((await steer(stalled, "Mind the heron.")).status, 202);
      await node.post(`${room.path}/turns/${stalled}/cancel`);
      assertEnds(await settled({ turn: stalled }), "cancelled");

      const steered = await ask("CALL f_hold", { value: "Approve" });
      await scene.seen("f", "tools/call", 3);
      assert.equal((await steer(steered.turn, "Mind the otter.")).status, 202);
      await node.post(`${room.path}/tools/f__release`, {});
      assertEnds(await settled(steered), "completed", "ok");
      assert.deepEqual(lastRequest().text.match(/Mind the \w+/g), ["Mind the otter"]);
      const types = (await room.journal(steered.turn)).map(({ type }) => type).filter((type) => type !== "usage");
      assert.deepEqual(types.slice(-4), ["tool.ended", "turn.steered", "message", "turn.ended"]);
    }
    if (asksOwn) {
      const ran = await ask(shell("touch approved"), { value: "Approve" });
      assert.equal(ran.question.tool.arguments.command, "touch approved");
      assertEnds(await settled(ran), "completed", "ok");
      assertEnds(await settled(await ask(shell("> denied"), { value: "Deny" })), "completed", "denied");
      assertEnds(await settled(await ask(shell("touch cancelled"))), "cancelled", "denied");
      const made = ["approved", "denied", "cancelled"].filter((name) => fs.existsSync(`${room.workspace}/${name}`));
      assert.deepEqual(made, ["approved"]);
    }
    assertSound(await room.journal());
  }),
);

await test(
  "K4, J6, J7: the conversation outlives a retirement and a kill, and no call is sent twice",
  withNode({}, async (node, scene) => {
    const room = await roomIn(node, { recovery: "resume", instructions: "Sign as Quillfeather." });
    await completed(room.turn('CALL f_say {"text":"the first answer"}'));
    const shapes = async () =>
      (await scene.node.get(`${room.path}/messages`)).messages.slice(-3).map(({ role, content }) => `${role} ${content.at(-1).type}`);
    const live = await shapes();

    const [, model] = kinds[kind].models;
    const builtinTools = room.can("builtinTools") ? [kinds[kind].reader] : undefined;
    const agent = agentOf(kind, provider, { recovery: "resume", instructions: "Sign as Inkwell.", model, builtinTools });
    await node.room("a", { ...room.spec, agent });
    await node.post(`${room.path}/retire`);
    assert.deepEqual(await shapes(), live);
    await completed(room.turn("SAY again"));
    const { text, body, url } = lastRequest();
    assert.match(text, /the first answer/);
    assert.match(text, /Sign as Inkwell/);
    assert.equal(body.model ?? /models\/([^:]+)/.exec(url)[1], model);
    if (builtinTools) assert.deepEqual(toolsOf(body).map(({ name }) => name).filter((name) => !name.includes("room_")), builtinTools);

    const call = 'CALL f_hold {"text":"once"}';
    const turn = await room.begin(`${call}\n${call}`);
    await scene.seen("f", "tools/call", 2);
    await node.kill();
    const next = await RunningNode.start(scene);
    await eventually("the turn to end", async () => {
      for (const { id } of (await next.get(`${room.path}/questions`)).questions)
        await next.post(`${room.path}/answers/${id}`, { value: "Deny" });
      return (await next.get(`${room.path}/turns/${turn}`)).endedAt;
    });
    await completed(endOf(next, room.path, turn));
    assert.match(lastRequest().text, /the first answer[^]*\[Resumed\][^]*outcome_unknown/);
    assert.equal(scene.saw("f", "tools/call").length, 2);
    assert.deepEqual(ofType(await room.journal(), "notice").map(({ code }) => code), ["interrupted"]);
    assertSound(await room.journal());
  }),
);

await test(
  "K1, S1, S5: a sealed room has its tools and no credential, and leaves nothing",
  withNode({}, async (node, scene) => {
    const serverSecret = "server-planted-0123456789";
    const script = scene.path("workspaces/a/server.mjs");
    fs.mkdirSync(scene.path("workspaces/a"), { recursive: true });
    fs.copyFileSync(scene.faultServer("f").args[0], script);
    fs.writeFileSync(scene.path("workspaces/a/decoy"), "sk-planted-decoy");
    const mcpServers = { f: { command: "node", args: [script], env: { SECRET: serverSecret } } };
    const room = await roomIn(node, {}, { mcpServers, sandbox: sealed(kind) });

    // The pattern keeps the key itself out of the prompt. The decoy shows that the search finds one.
    const places = `/proc/[0-9]*/environ /proc/[0-9]*/cmdline ${scene.root}`;
    const search = `/usr/bin/grep -rhoas '[a-z]*-plante[d]-[0-9a-z]*' ${places} | sort -u`;
    const text = await completed(room.turn(`CALL f_say {"text":"through"}\n${shell(search)}`));
    assert.match(text, /through/);
    assert.deepEqual([...new Set(text.match(/\w+-planted-\w+/g))], ["sk-planted-decoy"]);
    assert.deepEqual(ofType(await room.journal(), "notice"), []);

    const folder = scene.path("state/rooms/a");
    await node.post(`${room.path}/retire`);
    await until(
      () => `only the node among ${scene.processes()}`,
      () => scene.processes().length === 1,
    );
    assert.notDeepEqual(filesWith(["through"], folder), []);
    assert.deepEqual(filesWith([key, serverSecret, "rhm_", "rht_"], folder), []);
  }),
);

await test(
  "W3, W4: its conversation goes back to a turn's very end, and into a fork of its own if that is safe",
  withNode({}, async (node, scene) => {
    const room = await roomIn(node, {}, { checkpoints: true });
    // What the model is told of the earlier turns: each prompt, and each answer.
    const heard = async (path, prompt = "SAY end") => {
      const text = await completed(node.post(`${path}/turns`, { prompt }));
      const told = JSON.stringify(lastRequest().body);
      return { text, words: [...new Set(told.match(/SAY word\d|"word\d/g))].join(" ") };
    };
    await completed(room.turn("SAY word1"));
    await completed(room.turn("SAY word2"));

    const workspace = scene.path("workspaces/b");
    const forked = await node.ask("POST", `${room.path}/fork`, { body: { id: "b", workspace, turn: 1 } });
    await node.post(`${room.path}/rewind`, { turn: 1 });
    if (["opencode", "acp"].includes(kind)) {
      assertRefused(forked, 409, "unsupported", /cannot be forked/);
    } else {
      const { text, words } = await heard("/v1/rooms/b", `word3\n${shell("pwd; touch mine")}`);
      assert.deepEqual([text.includes(workspace), words], [true, 'SAY word1 "word1 "word3'], text);
      await node.post("/v1/rooms/b/retire");
      assert.equal((await heard("/v1/rooms/b")).words, words);
      assert.deepEqual([fs.readdirSync(room.workspace), filesWith(["word3"], scene.path("state/rooms/a"))], [[], []]);
    }
    assert.equal((await heard(room.path)).words, 'SAY word1 "word1');
  }),
);

await test(
  "doctor starts it",
  Scene.play(async (scene) => {
    scene.configure({ agent: agentOf(kind, provider) });
    const { status, stdout } = await scene.run("doctor");
    assert.equal(status, 0, stdout);
    assert.match(stdout, /^ok +agent: starts/m);
  }),
);

provider.close();
