// The journal, steering and informed approval, with real OMP.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { assertSound, endOf, ofType, openQuestions, toolsIn, wholeJournal } from "./journal.mjs";
import { asStream, assertRefused, atOnce, textOf, withAgent, withNode } from "./node.mjs";

const builtinTools = ["read", "write", "bash", "eval"];
const script = (...lines) => ({ prompt: lines.join("\n") });
const ask = (node, path, ...lines) => node.post(`${path}/turns`, script(...lines), atOnce);

async function aTurnIsRecorded(node) {
  const { path, token } = await node.room("whole");
  const body = {
    ...script("THINK hm", 'CALL bash {"command":"echo hi"}', 'CALL say {"text":"ho"}', 'CALL read {"nonsense":1}', "SAY done"),
    metadata: { user: "é" },
    images: [{ data: "AAAA", mimeType: "image/png" }],
  };
  const outcome = await node.post(`${path}/turns`, body, { token });
  assert.deepEqual([outcome.prompt, outcome.metadata], [body.prompt, body.metadata]);
  assert(outcome.queuedAt <= outcome.startedAt && outcome.startedAt <= outcome.endedAt);
  assert.deepEqual((await node.get(`${path}/turns`)).turns, [outcome]);

  const { entries } = await node.get(`${path}/journal`, { token });
  assertSound(entries);
  const tool = ["usage", "tool.started", "tool.ended"];
  assert.deepEqual(
    entries.map((entry) => entry.type),
    ["turn.queued", "turn.started", "thinking", ...tool, ...tool, ...tool, "message", "usage", "turn.ended"],
  );
  assert.deepEqual(entries[0].images, [{ mimeType: "image/png", size: 3 }]);
  const [bash, say, read] = toolsIn(entries);
  assert.deepEqual([bash.name, bash.server, bash.arguments], ["bash", undefined, { command: "echo hi" }]);
  assert.match(textOf(bash.result), /^hi/);
  assert.deepEqual([say.name, say.server, say.arguments, textOf(say.result)], ["say", "f", { text: "ho" }, "ho"]);
  assert.deepEqual([bash.outcome, say.outcome, read.outcome], ["ok", "ok", "error"]);
  assert.equal(entries.at(-1).usage.input, 40);

  await node.post(`${path}/tools/f__say`, { text: "direct" });
  const seqs = async (query) => {
    const page = await node.get(`${path}/journal?${query}`);
    return [page.entries.map((entry) => entry.seq), page.next];
  };
  assert.deepEqual(await seqs("after=2&limit=2"), [[3, 4], 4]);
  assert.deepEqual(await seqs("before=99&limit=2"), [[14, 15], 14]);
  assert.deepEqual(await seqs("before=3"), [[1, 2], null]);
  assert.deepEqual(await seqs("turn=2"), [[], null]);
  for (const query of ["after=x", "before=0", "limit=0", "cursor=1"])
    assertRefused(await node.ask("GET", `${path}/journal?${query}`), 400, "invalid_request");
  for (const metadata of [[], { long: "x".repeat(4096) }])
    assertRefused(await node.ask("POST", `${path}/turns`, { body: { prompt: "a", metadata } }), 400, "invalid_request", /4 KiB/);

  await node.post(`${path}/reset`);
  assert.deepEqual(await node.get(`${path}/journal`), { entries: [], next: null, first: 16, last: 15 });
  const kept = await node.get(`${path}/turns/1`);
  assert.deepEqual([kept.prompt, kept.usage], [undefined, outcome.usage]);
  const stream = await node.get(`${path}/journal`, asStream);
  await stream.find({ type: "synced" });
  assert.deepEqual(stream.events, [{ type: "pruned", first: 16 }, { type: "synced", last: 15 }]);
  assert.equal((await node.get(path)).state, "idle");
}

async function aLateFollowerGetsTheTextSoFar(node, scene) {
  const { path } = await node.room("late");
  const early = await node.get(`${path}/journal`, asStream);
  await ask(node, path, "SAY first half", `WAIT ${scene.path("second")}`, "SAY second half");
  await early.find({ type: "delta" });
  const late = await node.get(`${path}/journal`, { headers: { ...asStream.headers, "last-event-id": "1" } });
  await late.find({ type: "delta", kind: "message", text: "first half" });
  fs.writeFileSync(scene.path("second"), "");
  await late.find({ type: "turn.ended" });
  assert.deepEqual(late.events.map((event) => event.type), ["turn.started", "synced", "delta", "delta", "message", "usage", "turn.ended"]);
  assert.deepEqual(late.ids, [2, NaN, NaN, NaN, 3, 4, 5]);
  assert.equal(late.events[2].text + late.events[3].text, late.events[4].text);
}

async function aSteerReachesItsOwnTurnOnly(node, scene) {
  const { path } = await node.room("steer");
  const steer = (turn, prompt) => node.ask("POST", `${path}/turns/${turn}/steer`, { body: { prompt } });
  const stream = await node.get(`${path}/journal`, asStream);
  const command = `until [ -e ${scene.path("steered")} ]; do sleep 0.02; done; echo whole`;
  await ask(node, path, `CALL bash ${JSON.stringify({ command })}`);
  await stream.find({ type: "tool.started" });
  await ask(node, path, "CALL hold");
  assertRefused(await steer(2, "too early"), 409, "not_running");
  assert.equal((await steer(1, "/turn left")).status, 202);
  fs.writeFileSync(scene.path("steered"), "");
  assert.match((await endOf(node, path, 1)).text, /turn left/);
  assertRefused(await steer(1, "too late"), 409, "not_running");

  await stream.find({ type: "tool.started", name: "hold" });
  assert.equal((await steer(2, "never read")).status, 202);
  await node.post(`${path}/cancel`);
  assert.equal((await node.post(`${path}/turns`, { prompt: "next" })).text, "ECHO: next");
  assert.doesNotMatch(JSON.stringify(await node.get(`${path}/messages`)), /never read/);
  const entries = await wholeJournal(node, path);
  assertSound(entries);
  assert.match(textOf(toolsIn(entries)[0].result), /^whole/);
  assert.deepEqual(ofType(entries, "turn.steered").map((entry) => [entry.turn, entry.prompt]), [[1, "/turn left"]]);
  assert.deepEqual(ofType(entries, "notice").map((entry) => [entry.turn, entry.code]), [[2, "steer_dropped"]]);
}

async function anApprovalShowsWhatRuns(node, scene) {
  const approval = { ask: ["bash", "g/*"], allow: ["g/say"] };
  const { path, workspace } = await node.room("ask", { mcpServers: { g: { ...scene.faultServer("g"), alwaysLoad: true } }, agent: { approval }, activity: { toolNames: false } });
  const answer = (question, body) => node.post(`${path}/answers/${question.id}`, body);
  const long = `touch yes # ${"x".repeat(100_000)}`;
  await ask(node, path, 'CALL g_say {"text":"free"}', `CALL bash {"command":"${long}"}`, 'ALSO bash {"command":"touch no"}',
    'CALL g_fail {"text":"one"}', 'ALSO g_fail {"text":"two"}');
  const by = (open, key, value) => open.find((question) => question.tool.arguments[key] === value);
  const commands = await openQuestions(node, path, 2);
  await answer(by(commands, "command", "touch no"), { value: "Deny", reason: "not that file" });
  await answer(by(commands, "command", long), { value: "Approve", reason: "just once" });
  const calls = await openQuestions(node, path, 2);
  assert.deepEqual(calls.map(({ tool }) => `${tool.server}/${tool.name}`), ["g/fail", "g/fail"]);
  await answer(by(calls, "text", "two"), { value: "Approve", reason: "go on" });
  await answer(by(calls, "text", "one"), { cancelled: true });
  const { text } = await endOf(node, path, 1);
  assert.match(text, /free[^]*just once[^]*denied by user: bash\nTheir reason: not that file[^]*denied by user[^]*two[^]*go on/);
  assert.deepEqual(fs.readdirSync(workspace), ["yes"]);

  await ask(node, path, `CALL eval ${JSON.stringify({ language: "js", code: 'await tool.bash({command: "echo inner"})' })}`);
  for (const name of ["eval", "bash"]) {
    const [question] = await openQuestions(node, path);
    assert.equal(question.tool.name, name);
    await answer(question, { value: "Approve" });
  }
  await endOf(node, path, 2);
  const entries = await wholeJournal(node, path);
  assertSound(entries);
  const tools = toolsIn(entries);
  assert.deepEqual(tools.map((tool) => tool.outcome).sort(), ["denied", "denied", "error", "ok", "ok", "ok", "ok"]);
  for (const tool of tools) assert(!("name" in tool || "arguments" in tool || "result" in tool));
  assert.deepEqual(ofType(entries, "question.closed").map((entry) => entry.reason).slice(0, 2), ["not that file", "just once"]);
}

async function aNativeToolIsAskedAboutByItsOwnName(node, scene) {
  const { path } = await node.room("native", {
    mcpServers: { crm: scene.faultServer("crm", "--tool", "Delete-All", "--tool", "get") },
    agent: { delivery: "native", approval: { ask: ["crm/Delete-*"] } },
    limits: { questionTimeoutMs: 1 },
  });
  const { text } = await node.post(`${path}/turns`, script("CALL crm_get", 'CALL delete_all {"id":1}'));
  assert.match(text, /crm\/get[^]*nobody answered before the deadline/);
  const entries = await wholeJournal(node, path);
  assert.deepEqual(toolsIn(entries).map((tool) => [tool.server, tool.name, tool.outcome]), [["crm", "get", "ok"], ["crm", "Delete-All", "denied"]]);
  assert.equal(ofType(entries, "question.closed")[0].outcome, "timed_out");
  const misspelt = { workspace: scene.path("x"), agent: { approval: { ask: ["Bash"] } } };
  assertRefused(await node.ask("PUT", "/v1/rooms/x", { body: misspelt }), 400, "invalid_config", /"Bash"/);
}

test("J1 to J5: a node keeps a journal", (t) =>
  withNode(withAgent({ builtinTools }), async (node, scene) => {
    for (const step of [aTurnIsRecorded, aLateFollowerGetsTheTextSoFar, aSteerReachesItsOwnTurnOnly, anApprovalShowsWhatRuns, aNativeToolIsAskedAboutByItsOwnName]) {
      await t.test(step.name, () => step(node, scene));
    }
  })());
