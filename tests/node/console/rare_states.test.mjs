// States that a real room cannot be put in at will. Here the test gives the page one room's status
// and events, which it first holds against the OpenAPI document.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAnswer, assertEvent } from "../api/description.mjs";
import { consoleTests } from "./browser.mjs";

async function showRoom(ui, node, changes, happenings) {
  const { path } = await node.room("rare");
  const body = { ...(await node.get(path)), generation: 4, agent: { model: "m" }, ...changes };
  assertAnswer("GET", path, { status: 200, headers: { "content-type": "application/json" }, body });
  const frames = happenings.map((happening, i) => {
    const time = new Date(1000 * i).toISOString();
    const event = { room: "rare", generation: 4, time, ...happening };
    assertEvent(event);
    return `id: ${i + 1}\ndata: ${JSON.stringify(event)}\n\n`;
  });
  await ui.page.route(`**${path}`, (route) => route.fulfill({ json: body }));
  // When the page asks again, it is left waiting, as on a quiet stream.
  await ui.page.route(`**${path}/events`, (route) => {
    if (route.request().headers()["last-event-id"] === "0") route.fulfill({ body: frames.join("") });
  });
  await ui.visit("rare");
}

async function aFailedCloseIsExplained(ui, node) {
  const error = { code: "close_failed", detail: "process 7 did not die", retryable: true };
  await showRoom(ui, node, { state: "stuck", lastError: error }, [
    { type: "room.state", state: "starting", generation: 3 },
    { type: "room.state", state: "live" },
    { type: "room.state", state: "retiring" },
    { type: "room.state", state: "stuck", error },
  ]);
  await ui.shows(ui.page.locator(".notice"), /could not be closed.*process 7 did not die/);
  await ui.span(/Generation 4stuck.*close_failed process 7/);
  assert.equal(await ui.region("Timeline").locator(".track i").count(), 4);
}

async function onlyWebPagesAreLinked(ui, node) {
  const server = (name, signInUrl) => ({ name, state: "failed", tools: 0, signInUrl });
  const servers = [server("odd", "javascript:alert(1)")];
  const signIn = { type: "sign_in", server: "crm", url: "https://id.example/a?b=c" };
  const consent = { type: "question", turn: 1, id: 1, title: "Go", options: ["accept"] };
  await showRoom(ui, node, { state: "live", servers }, [
    signIn,
    { ...consent, url: "data:text/html,x" },
  ]);
  await ui.says("The server odd needs you to sign in");
  await ui.says("data:text/html,x");
  const links = ui.page.getByRole("main").getByRole("link");
  const seen = await links.evaluateAll((all) => all.map((a) => [a.text, a.href, a.rel]));
  assert.deepEqual(seen, [["Open id.example", "https://id.example/a?b=c", "noopener noreferrer"]]);
}

async function freeTextIsAnswered(ui, node) {
  const question = { type: "question", turn: 1, id: 9, title: "Why?", schema: { type: "string" } };
  await showRoom(ui, node, { state: "live" }, [question]);
  await ui.page.getByLabel("Your answer").fill('"Because"');
  const sent = ui.page.waitForRequest("**/answers/9");
  await ui.click("Answer");
  assert.deepEqual((await sent).postDataJSON(), { value: '"Because"' });
  // The node says that it is not open, as it would had someone else answered first.
  await ui.page.getByLabel("Your answer").waitFor({ state: "detached" });
  await ui.says("Already answered");
}

async function aFormKeepsToItsLimits(ui, node) {
  const properties = {
    tags: { type: "array", items: { type: "string" }, maxItems: 1 },
    share: { type: "number", exclusiveMaximum: 1 },
    count: { type: "integer", minimum: 0.5 },
  };
  const schema = { type: "object", properties };
  await showRoom(ui, node, { state: "live" }, [{ type: "question", turn: 1, id: 9, title: "?", schema }]);
  const faultOf = async (name, text) => {
    await ui.page.getByLabel(name).fill(text);
    return ui.page.getByLabel(name).evaluate((field) => field.validationMessage);
  };
  assert.equal(await faultOf("tags", '["a", "b"]'), "This takes at most 1 item.");
  assert.equal(await faultOf("tags", '["a"]'), "");
  assert.equal(await faultOf("share", "1"), "This must be less than 1.");
  assert.equal(await faultOf("share", "0.9"), "");
  assert.equal(await faultOf("count", "2"), "");
}

async function aQueuedStartIsShown(ui, node) {
  await showRoom(ui, node, { state: "starting", waitingToStart: true }, []);
  await ui.summary("rare", "queued");
  await ui.says("waits until fewer agents are starting");
}

async function aGapInTheEventsIsShown(ui, node) {
  await showRoom(ui, node, { state: "live", pendingCalls: 2 }, [
    { type: "missed", count: 900 },
    { type: "turn.text", turn: 7, delta: "the end." },
    { type: "call.ended", turn: 7, call: 3, tool: "t", outcome: "timed_out", durationMs: 1500 },
    { type: "turn.ended", turn: 7, status: "completed", text: "From the start to the end." },
  ]);
  await ui.span("900 events not kept");
  await ui.span(/ttimed out1\.5 s/);
  await ui.shows(ui.turn(7), "From the start to the end.");
  await ui.actor(/^call2 earlier callsrunning$/);
}

test(
  "the console shows rare states",
  consoleTests({}, [
    aFailedCloseIsExplained,
    onlyWebPagesAreLinked,
    freeTextIsAnswered,
    aFormKeepsToItsLimits,
    aQueuedStartIsShown,
    aGapInTheEventsIsShown,
  ]),
);
