// Turns that outlive their node or their agent, with real OMP.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { assertSound, endOf, ofType, openQuestions, toolsIn, wholeJournal } from "./journal.mjs";
import { RunningNode, asStream, assertRefused, atOnce, withAgent, withNode } from "./node.mjs";

const resuming = (more) => withAgent({ recovery: "resume", builtinTools: ["bash"], ...more });
const callsOf = (scene, tool) => scene.saw("g", "tools/call").filter((line) => line.includes(`"${tool}"`));

test(
  "J6 J7: after a kill the turns go on, and a call that was under way needs a person to run again",
  withNode(resuming(), async (first, scene) => {
    const { path } = await first.room("a", { mcpServers: { g: scene.faultServer("g", "--writes") } });
    const body = { prompt: 'CALL g_say {"text":"before"}\nCALL g_hold\nCALL g_hold' };
    const keyed = { "idempotency-key": "k" };
    await first.post(`${path}/turns`, body, { headers: { ...keyed, ...atOnce.headers } });
    await first.post(`${path}/turns`, { prompt: "HISTORY" }, atOnce);
    await scene.seen("g", "tools/call", 2);
    await first.kill();

    const node = await RunningNode.start(scene);
    const [question] = await openQuestions(node, path);
    assert.match(question.title, /may already have run/);
    const retry = node.post(`${path}/turns`, body, { headers: keyed });
    await node.post(`${path}/answers/${question.id}`, { value: "Deny" });
    const { turn, text, usage } = await retry;
    assert.equal(turn, 1);
    assert.match(text, /^RESULT: before\nRESULT: outcome_unknown.*may have run.*\nRESULT: Tool call denied by user/);
    assert.equal(usage.input, 50);
    assert.match((await endOf(node, path, 2)).text, /^HISTORY: CALL g_say/);
    assert.deepEqual([callsOf(scene, "say").length, callsOf(scene, "hold").length], [1, 1]);
    const entries = await wholeJournal(node, path);
    assertSound(entries);
    assert.deepEqual(toolsIn(entries).map((tool) => tool.outcome), ["ok", "unknown", "unknown", "denied"]);
    assert.deepEqual(ofType(entries, "turn.resumed").map((entry) => entry.generation), [2]);
  }),
);

test(
  "J8: an approval outlives a stop and a kill, with no process, and is not asked again",
  withNode(resuming({ approval: "writes" }), async (first, scene) => {
    const { path, workspace } = await first.room("a");
    const waiting = first.ask("POST", `${path}/turns`, { body: { prompt: 'CALL bash {"command":"echo x >> made"}' } });
    const open = await openQuestions(first, path);
    await first.stop();
    assertRefused(await waiting, 503, "unavailable", /the turn goes on/);
    await (await RunningNode.start(scene)).kill();

    const node = await RunningNode.start(scene);
    assert.deepEqual((await node.get(`${path}/questions`)).questions, open);
    const { state, generation, activity } = await node.get(path);
    assert.deepEqual([state, generation, activity.kind], ["idle", 1, "waiting"]);
    assert.equal((await node.get(`${path}/turns/1`)).status, "running");
    await node.post(`${path}/answers/${open[0].id}`, { value: "Approve" });
    assert.equal((await endOf(node, path, 1)).status, "completed");
    assert.equal(fs.readFileSync(`${workspace}/made`, "utf8"), "x\n");
    const entries = await wholeJournal(node, path);
    assertSound(entries);
    assert.deepEqual(toolsIn(entries).map((tool) => [tool.id, tool.outcome]), [[open[0].tool.id, "ok"]]);
  }),
);

test(
  "J6: a turn that kills its agent is resumed three times, and the next one runs",
  withNode(resuming(), async (node) => {
    const { path } = await node.room("a");
    const stream = await node.get(`${path}/journal`, asStream);
    const prompt = `CALL bash ${JSON.stringify({ command: "sh -c 'kill -9 $PPID'; sleep 60" })}`;
    await node.post(`${path}/turns`, { prompt }, atOnce);
    assert.equal((await node.post(`${path}/turns`, { prompt: "next" })).text, "ECHO: next");
    const { error } = await stream.find({ type: "turn.ended", turn: 1 });
    assert.match(error.detail, /resumed 3 times with no progress/);
    assert.equal(ofType(stream.events, "turn.resumed").length, 3);
    assertSound(await wholeJournal(node, path));
  }),
);

test(
  "J2: with recovery off, a kill closes all that was open, and the turn keeps its usage",
  withNode(withAgent({ approval: { ask: ["f/say"] } }), async (first, scene) => {
    const { path } = await first.room("a");
    for (const prompt of ["CALL hold\nALSO say", "queued"]) await first.post(`${path}/turns`, { prompt }, atOnce);
    await Promise.all([openQuestions(first, path), scene.seen("f", "tools/call")]);
    await first.kill();
    const node = await RunningNode.start(scene);
    const entries = await wholeJournal(node, path);
    assertSound(entries);
    assert.deepEqual(toolsIn(entries).map((tool) => [tool.name, tool.outcome]).sort(), [["hold", "unknown"], ["say", "cancelled"]]);
    const { turns } = await node.get(`${path}/turns`);
    assert.deepEqual(turns.map((turn) => [turn.error.code, turn.usage.input]), [["unavailable", 0], ["unavailable", 10]]);
    assert.equal((await node.get(path)).generation, 1);
  }),
);
