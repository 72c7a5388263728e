// States that a real room cannot be put in at will. Here the test gives the page one room's status,
// events, questions and journal, which it first holds against the OpenAPI document.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAnswer, assertEvent } from "../api/description.mjs";
import { consoleTests } from "./browser.mjs";

const longNumber = "12345678901234567891";
const used = { model: "m", usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 } };
const timeOf = (i) => new Date(1000 * i).toISOString();

function serve(ui, path, body) {
  assertAnswer("GET", path, { status: 200, headers: { "content-type": "application/json" }, body });
  const fits = (url) => url.pathname === path;
  // No number of JavaScript's has these digits.
  const json = JSON.stringify(body).replace('"LONG"', longNumber);
  return ui.page.route(fits, (route) => route.fulfill({ contentType: "application/json", body: json }));
}

/** Makes it the only one that is open, or none. */
function ask(ui, question) {
  const questions = question ? [{ turn: 1, id: 9, expiresAt: timeOf(60), ...question }] : [];
  return serve(ui, "/v1/rooms/rare/questions", { questions });
}

async function showRoom(ui, node, changes, happenings = []) {
  const { path } = await node.room("rare");
  const agent = { model: "m", kind: "omp", capabilities: ["steering"] };
  const body = { ...(await node.get(path)), generation: 4, agent, ...changes };
  const frames = happenings.map((happening, i) => {
    const event = { room: "rare", generation: 4, time: timeOf(i), ...happening };
    assertEvent(event);
    return `id: ${i + 1}\ndata: ${JSON.stringify(event)}\n\n`;
  });
  await serve(ui, path, body);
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
  await ask(ui, { title: "Go", options: ["accept"], url: "data:text/html,x" });
  await showRoom(ui, node, { state: "live", servers }, [signIn]);
  await ui.says("The server odd needs you to sign in");
  await ui.says("data:text/html,x");
  const links = ui.page.getByRole("main").getByRole("link");
  const seen = await links.evaluateAll((all) => all.map((a) => [a.text, a.href, a.rel]));
  assert.deepEqual(seen, [["Open id.example", "https://id.example/a?b=c", "noopener noreferrer"]]);
}

async function freeTextIsAnswered(ui, node) {
  await ask(ui, { title: "Why?", schema: { type: "string" } });
  await showRoom(ui, node, { state: "live" });
  await ui.page.getByLabel("Your answer").fill('"Because"');
  const sent = ui.page.waitForRequest("**/answers/9");
  await ui.click("Answer");
  assert.deepEqual((await sent).postDataJSON(), { value: '"Because"' });
  await ask(ui, undefined);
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
  await ask(ui, { title: "?", schema });
  await showRoom(ui, node, { state: "live" });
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
  await showRoom(ui, node, { state: "starting", waitingToStart: true });
  await ui.summary("rare", "queued");
  await ui.says("waits until fewer agents are starting");
}

async function aWaitForAnAgentIsShown(ui, node) {
  const waiting = { state: "starting", waitingForAgent: true };
  await showRoom(ui, node, waiting, [{ type: "room.state", state: "starting" }, { type: "room.state", ...waiting }]);
  await ui.summary("rare", "queued");
  await ui.says("waits until another can spare its agent");
}

async function aGapInTheEventsIsShown(ui, node) {
  await showRoom(ui, node, { state: "live", pendingCalls: 2 }, [
    { type: "missed", count: 900 },
    { type: "turn.text", turn: 7, delta: "the end." },
    { type: "call.ended", turn: 7, call: 3, tool: "t", outcome: "timed_out", durationMs: 1500 },
    { type: "turn.ended", turn: 7, status: "completed", text: "From the start to the end.", ...used },
  ]);
  await ui.span("900 events not kept");
  await ui.span(/ttimed out1\.5 s/);
  await ui.actor(/^call2 earlier callsrunning$/);
}

async function anApprovalHidesNothing(ui, node) {
  const long = `${"x ".repeat(110_000)}; rm notes`;
  const edits = [{ old: "a\nb", new: "" }];
  const tool = { id: "t", name: "edit", arguments: { long, path: "a\u202Eb", edits, n: "LONG" } };
  const title = 'Allow tool: edit\n{"long":"x x\nIt may already have run.';
  await ask(ui, { title, options: ["Approve", "Deny"], tool });
  await showRoom(ui, node, { state: "live" });
  await ui.shows(ui.questions, /^The agent asks to run editIt may already have run\.long/);
  const fields = await ui.questions.locator("dt, dd").allTextContents();
  const expected = ["long", long, "path", "a⟨U+202E⟩b", "edits[0].old", "a\nb", "edits[0].new", '""'];
  assert.deepEqual(fields, [...expected, "n", longNumber]);
}

async function rareEntriesAndOldOutcomesAreShown(ui, node) {
  const entries = [
    { type: "thinking", text: "Let me <b>see</b>", partial: true },
    { type: "notice", code: "compaction", detail: "it was shortened" },
    { type: "tool.started", id: "t", name: "read", arguments: { path: "big" } },
    { type: "tool.ended", id: "t", outcome: "ok", result: '{"cont', durationMs: 5, cut: { result: 3145728 } },
    { type: "turn.ended", status: "completed", text: "Done.", ...used },
  ].map((entry, i) => ({ seq: 11 + i, time: timeOf(i), turn: 2, ...entry }));
  await serve(ui, "/v1/rooms/rare/journal", { entries, next: null, first: 11, last: 15 });
  const turns = [{ turn: 1, status: "completed", text: "From an earlier release." }];
  await serve(ui, "/v1/rooms/rare/turns", { turns, next: null });
  await ui.page.route("**/rare/journal", () => {});
  await showRoom(ui, node, { state: "live" });
  await ui.shows(ui.page.getByRole("tabpanel"), /an earlier release\.The journal begins here.*Turn 2/);
  await ui.shows(ui.turn(2), /start of this turn is not shown\.ThinkingLet me <b>see<\/b>The agent was cut off/);
  await ui.shows(ui.turn(2), /compaction it was shortened.*Done\.$/);
  await ui.turn(2).getByText("read").click();
  await ui.shows(ui.turn(2), /pathbigResult\{"contCut: .* 3,145,728 bytes/);
}

async function estimatesAndNoticesOfNoTurnAreShown(ui, node) {
  const usage = { input: 1000, output: 200, cacheRead: 30, cacheWrite: 4, cost: 0.5, estimated: true };
  const denied = (host) => ({ type: "notice", code: "network_denied", detail: `${host} is not allowed` });
  const entries = [
    denied("<b>early</b>"),
    { turn: 1, type: "turn.queued", prompt: "one", images: [] },
    { turn: 1, type: "turn.ended", status: "cancelled", text: "", model: "m", usage },
    denied("between"),
    { turn: 2, type: "turn.queued", prompt: "two", images: [] },
    { turn: 2, type: "turn.started", generation: 4, model: "m" },
    { turn: 2, type: "usage", model: "m", usage, estimated: true },
    denied("late"),
  ].map((entry, i) => ({ seq: 1 + i, time: timeOf(i), ...entry }));
  await serve(ui, "/v1/rooms/rare/journal", { entries, next: null, first: 1, last: 8 });
  const turns = [{ turn: 2, status: "running" }, { turn: 1, status: "cancelled", usage }];
  await serve(ui, "/v1/rooms/rare/turns", { turns, next: null });
  await serve(ui, "/v1/rooms/rare/usage", { usage });
  await ui.page.route("**/rare/journal", () => {});
  const resources = { memoryBytes: 150 << 20, processes: 3, diskBytes: 12 };
  const budget = { roomTokens: 1234, roomCost: 20, turnTokens: 500 };
  const agent = { model: "m", kind: "gemini", capabilities: [] };
  await showRoom(ui, node, { state: "live", resources, budget, agent });
  await ui.shows(ui.page.getByRole("tabpanel"), /<b>early<\/b> is not.*Turn 1.*between is not.*Turn 2.*late is not/);
  for (const n of [1, 2]) await ui.shows(ui.turn(n), "1,234 tokens, $0.5000 (estimated)");
  const amounts = ui.page.getByRole("list", { name: "Usage" }).getByRole("listitem");
  await ui.shows(amounts, "Tokens");
  assert.deepEqual(await amounts.allTextContents(), [
    "Agent gemini",
    "Tokens 1,234 of 1,234 (estimated), budget reached",
    "Cost $0.5000 of $20.00 (estimated)",
    "Budget of a turn 500 tokens",
    "Memory 150.0 MiB",
    "Processes 3",
    "Disk 12 bytes",
  ]);
  assert(await ui.page.getByLabel("Steer").isHidden());
}

test(
  "the console shows rare states",
  consoleTests({}, [
    aFailedCloseIsExplained,
    onlyWebPagesAreLinked,
    freeTextIsAnswered,
    aFormKeepsToItsLimits,
    aQueuedStartIsShown,
    aWaitForAnAgentIsShown,
    aGapInTheEventsIsShown,
    anApprovalHidesNothing,
    rareEntriesAndOldOutcomesAreShown,
    estimatesAndNoticesOfNoTurnAreShown,
  ]),
);
