// The console, on rooms with real OMP.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { eventually, withAgent } from "../api/node.mjs";
import { Console, consoleTests } from "./browser.mjs";

async function anAnswerStreamsAsTextAndOutlastsAReload(ui, node, scene) {
  const { path } = await node.room("stream");
  const gate = scene.path("second-half");
  await ui.visit("stream");
  await ui.actor(/^agentscriptedstopped$/);
  await ui.page.keyboard.press("p");
  await ui.page.keyboard.insertText(`STREAM 3\nTHINK Hmm.\nSAY First <b>half</b>,\nWAIT ${gate}\nSAY then the rest.`);
  await ui.page.keyboard.press("Enter");
  await ui.shows(ui.turn(1), /running.*STREAM 3.*rest\.ThinkingHmm\.First <b>half<\/b>,$/s);
  await ui.actor(/^agentscriptedthinking$/);
  await ui.summary("stream", "thinking");
  await ui.page.reload();
  await ui.shows(ui.turn(1), /running.*STREAM 3.*rest\.ThinkingHmm\.First <b>half<\/b>,$/s);
  fs.writeFileSync(gate, "");
  await ui.shows(ui.turn(1), /completed.*First <b>half<\/b>,\sthen the rest\.$/s);
  await ui.span(/Turn 1completed/);

  const before = await ui.turn(1).textContent();
  await node.post(`${path}/retire`);
  await ui.page.reload();
  await ui.shows(ui.turn(1), "completed15 tokens");
  assert.equal(await ui.turn(1).textContent(), before);
  assert.equal((await node.get(path)).state, "idle");

  await node.post(`${path}/reset`);
  await ui.says("The journal begins here");
  await ui.turn(1).getByText("STREAM 3").waitFor({ state: "detached" });
  await ui.shows(ui.turn(1), /completed15 tokens.*then the rest\.$/s);
}

async function aRoomThatIsMadeAgainHasNoOldAnswers(ui, node) {
  const { path } = await node.room("again");
  await node.post(`${path}/turns`, { prompt: "old" });
  await ui.visit("again");
  await ui.shows(ui.turn(1), "ECHO: old");
  // This page hears no event of the room, as when it has long been idle.
  const unaware = await Console.open(ui.page.context().browser(), node);
  const quiet = [];
  await unaware.page.route(`**${path}/events`, (route) => quiet.push(route));
  await unaware.signIn();
  await unaware.page.goto(`${node.url}/#/rooms/again`);
  await eventually("the stream to be asked for", () => quiet.length > 0);
  await quiet[0].fulfill({ body: "" });
  await unaware.shows(unaware.turn(1), "ECHO: old");

  await node.ok("DELETE", path);
  await node.room("again");
  await eventually("the stream to be asked for again", () => quiet.length > 1);
  await quiet[1].continue();
  await ui.says("No turns yet");
  await unaware.says("No turns yet");
  await unaware.page.close();
}

async function promptsQueueAndADoubleClickCancelsOne(ui, node, scene) {
  const { path } = await node.room("queue");
  const gate = scene.path("queue-gate");
  await ui.visit("queue");
  // More than a browser has connections.
  const turns = [1, 2, 3, 4, 5, 6, 7];
  for (const n of turns) await ui.prompt(`SAY answer ${n}\nWAIT ${gate}`);
  await ui.shows(ui.turn(7), /queued.*SAY answer 7/);
  await ui.shows(ui.turn(1), /running.*answer 1$/s);

  await ui.click("Cancel turn 5");
  await ui.shows(ui.turn(5), "cancelled");
  await ui.button("Cancel turn").hover();
  const click = async (clickCount) => {
    await ui.page.mouse.down({ clickCount });
    await ui.page.mouse.up({ clickCount });
  };
  await click(1);
  await ui.shows(ui.turn(2), "running");
  await click(2);
  await ui.shows(ui.turn(2), /answer 2$/);
  fs.writeFileSync(gate, "");
  await ui.shows(ui.turn(7), "completed");
  const outcomes = (await node.get(`${path}/turns`)).turns.reverse();
  assert.deepEqual(
    outcomes.map(({ status, text }) => (status === "completed" ? text : status)),
    turns.map((n) => (n === 1 || n === 5 ? "cancelled" : `answer ${n}`)),
  );
}

async function aRefusedPromptIsGivenBack(ui, node) {
  await node.room("full", { limits: { queuedTurns: 1 } });
  await ui.visit("full");
  await ui.prompt("WAIT /nonexistent");
  await ui.shows(ui.turn(1), "running");
  await ui.prompt("second");
  await ui.prompt("third");
  await ui.shows(ui.alerts, "at_capacity");
  assert.equal(await ui.page.getByLabel("Prompt").inputValue(), "third");
  await ui.click("Cancel turn");
  await ui.shows(ui.turn(2), /completed.*ECHO: second$/);
}

async function parallelCallsShowSideBySide(ui, node, scene) {
  const { path } = await node.room("both", { mcpServers: { p: scene.faultServer("p") } });
  await ui.visit("both");
  await ui.prompt('STREAM 4\nCALL p_hold {"text":"left"}\nALSO p_hold {"text":"right"}');
  await ui.region("Actors").locator("[data-kind=call]").nth(1).waitFor();
  await scene.seen("p", "tools/call", 2);
  await node.post(`${path}/tools/p__release`, {});
  await ui.shows(ui.turn(1), /completed.*RESULT: left\sRESULT: right$/s);
  assert.equal(await ui.turn(1).locator(".call .badge").getByText("ok").count(), 2);
}

async function aRunningTurnIsSteered(ui, node, scene) {
  const { path } = await node.room("steered", { mcpServers: { s: scene.faultServer("s") } });
  const box = ui.page.getByLabel("Steer");
  await ui.visit("steered");
  await ui.prompt("CALL s_hold");
  await scene.seen("s", "tools/call");
  await box.fill("Go <i>left</i>");
  await box.press("Enter");
  await ui.says("Waits for the next step: Go <i>left</i>");
  await box.fill("too late");
  await node.post(`${path}/tools/s__release`, {});
  await ui.shows(ui.turn(1), /completed.*s\/holdok.*SteeredGo <i>left<\/i>ECHO:.*Go <i>left<\/i>/s);
  assert.equal(await ui.page.getByText("Waits for the next step").count(), 0);

  // What was typed for one turn does not go to the next.
  await ui.prompt("WAIT /nonexistent");
  await ui.shows(ui.turn(2), "running");
  await box.press("Enter");
  await ui.shows(ui.alerts, "not_running");
  assert.equal(await box.inputValue(), "too late");
  await ui.click("Cancel turn");
  await ui.shows(ui.turn(2), "cancelled");

  await ui.prompt("FAIL 400");
  await ui.shows(ui.turn(3), /failed.*agent_failed.*scripted failure 400/s);
}

async function aLateAnswerIsToldSo(ui, node, scene) {
  const mcpServers = { l: scene.faultServer("l") };
  const { path } = await node.room("late", { mcpServers, agent: { approval: "always" } });
  const events = await node.get(`${path}/events`);
  await ui.visit("late");
  await ui.prompt('CALL l_say {"text":"it ran"}');
  const { id } = await events.find({ type: "question" });
  events.response.destroy();
  const denial = await ui.delay("POST", `${path}/answers/${id}`);
  await ui.click("Deny");
  await node.post(`${path}/answers/${id}`, { value: "Approve" });
  await ui.shows(ui.turn(1), /RESULT: it ran$/);
  denial.release();
  await ui.shows(ui.alerts, /Already answered.*not used/);
}

async function questionsAreAnsweredAndATurnIsCancelled(ui, node, scene) {
  const agent = { approval: "always" };
  const { path } = await node.room("asks", { agent });
  const question = ui.questions;
  await ui.visit("asks");
  await ui.prompt('CALL f_say {"text":"allowed"}');
  await ui.listed(/^askswaiting$/);
  await ui.page.reload();
  await ui.click("Approve", question);
  await ui.shows(ui.turn(1), /completed.*f\/sayallowedapprovedok.*RESULT: allowed$/);

  await ui.prompt("CALL f_hold");
  await question.waitFor();
  const events = await node.get(`${path}/events`, { headers: { "last-event-id": "0" } });
  const { id } = await events.find({ type: "question", turn: 2 });
  events.response.destroy();
  await node.post(`${path}/answers/${id}`, { value: "Approve" });
  await question.waitFor({ state: "detached" });
  await ui.actor(/^callmcp__f_hold#\d+running$/);
  await ui.click("Cancel turn");
  await ui.span(/Turn 2cancelled/);

  await ui.prompt('CALL f_say {"text":"refused"}');
  await ui.shows(question, /f\/say.*refused.*Approve/s);
  await ui.click("Dismiss", question);
  await ui.shows(ui.turn(3), "completed");
  assert(!scene.saw("f", "tools/call").some((call) => call.includes("refused")));
}

async function aServersFormIsFilledIn(ui, node) {
  await node.room("form", { mcpServers: { e: { command: "mcp-server-everything" } } });
  await ui.visit("form");
  await ui.prompt("CALL e_trigger_elicitation_request");
  const question = ui.questions;
  await ui.shows(question, "The server e asks");
  await ui.summary("form", "waiting");
  await ui.page.getByRole("button", { name: "1 Waiting" }).waitFor();
  await question.getByLabel("Your full, legal name").fill("Ada");
  await question.getByLabel("Boolean").selectOption("No");
  await question.getByLabel("favorite hero").selectOption("Wonder Woman");
  await question.getByLabel("types of fish").selectOption(["Tuna", "Trout"]);
  const instruments = question.getByLabel("favorite instruments");
  await instruments.selectOption(["Guitar", "Piano", "Violin", "Drums"]);
  await ui.click("Answer", question);
  const fault = await instruments.evaluate((select) => select.validationMessage);
  assert.equal(fault, "This takes at most 3 items.");
  await instruments.selectOption("Guitar");
  await ui.click("Answer", question);
  await ui.shows(ui.turn(1), "completed");
  const { text } = await node.get("/v1/rooms/form/turns/1");
  const { content } = JSON.parse(text.slice(text.indexOf("{")));
  assert.deepEqual(content, {
    name: "Ada",
    check: false,
    firstLine: "It was a dark and stormy night.",
    integer: 42,
    number: 3.14,
    untitledSingleSelectEnum: "Monica",
    untitledMultipleSelectEnum: ["Guitar"],
    titledSingleSelectEnum: "hero-3",
    titledMultipleSelectEnum: ["fish-1", "fish-3"],
    legacyTitledEnum: "pet-1",
  });
}

test(
  "the console runs turns",
  consoleTests(withAgent(), [
    anAnswerStreamsAsTextAndOutlastsAReload,
    aRoomThatIsMadeAgainHasNoOldAnswers,
    promptsQueueAndADoubleClickCancelsOne,
    aRefusedPromptIsGivenBack,
    parallelCallsShowSideBySide,
    aRunningTurnIsSteered,
    aLateAnswerIsToldSo,
    questionsAreAnsweredAndATurnIsCancelled,
    aServersFormIsFilledIn,
  ]),
);
