// Approvals and long histories in the console, on rooms with real OMP.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { RunningNode, atOnce, withAgent } from "../api/node.mjs";
import { Cluster, kill, shortLease } from "../cluster/cluster.mjs";
import { Console, consoleTests, launch } from "./browser.mjs";

const asking = { approval: "always" };

async function parallelApprovalsAreToldApart(ui, node, scene) {
  await node.room("pair", { agent: asking });
  const card = (hasText) => ui.questions.filter({ hasText });
  await ui.visit("pair");
  await ui.prompt('CALL f_say {"text":"left"}\nALSO f_say {"text":"right"}');
  await ui.shows(ui.questions, /f\/say.*textright/s);
  await ui.click("Approve", card("left"));
  await card("left").waitFor({ state: "detached" });

  await ui.page.reload();
  await card("right").getByLabel("Reason").fill('Not "today"');
  assert.equal(await ui.questions.count(), 1);
  await ui.click("Deny");
  await ui.shows(ui.turn(1), /completed.*RESULT: left\sRESULT: .*Not "today"/s);
  assert(!scene.saw("f", "tools/call").some((call) => call.includes("right")));
  const denied = ui.turn(1).locator(".call", { hasText: "denied" });
  await denied.locator("summary").click();
  await ui.shows(denied, /textright.*did not run\.Reason: Not "today"/s);
}

async function anOldQuestionIsOfferedAndTheHistoryIsPagedBack(ui, node) {
  const { path } = await node.room("busy", { agent: asking, activity: { toolNames: false } });
  const queue = (prompt) => node.post(`${path}/turns`, { prompt }, atOnce);
  await ui.visit("busy");
  await queue('SAY first\nCALL f_say {"text":"at last"}');
  await ui.questions.waitFor();
  await queue("patient");
  // Each call makes two events, and each turn two entries.
  for (let i = 0; i < 150; i++) await node.post(`${path}/tools/f__say`, { text: "noise" });
  for (let i = 0; i < 110; i++) await node.post(`${path}/turns/${(await queue(`filler ${i}`)).turn}/cancel`);

  await ui.page.reload();
  await ui.shows(ui.questions, /f\/say.*textat last/s);
  await ui.shows(ui.turn(112), /cancelled.*filler 109/);
  await ui.shows(ui.turn(2), /queued.*patient/);
  assert.equal(await ui.turn(3).count(), 0);

  await ui.button("Show earlier").scrollIntoViewIfNeeded();
  const place = async () => (await ui.turn(13).boundingBox()).y;
  const before = await place();
  await ui.click("Show earlier");
  await ui.shows(ui.turn(3), /cancelled.*filler 0/);
  assert(Math.abs((await place()) - before) < 2);
  await ui.button("Show earlier").waitFor({ state: "hidden" });
  assert.equal(await ui.page.getByRole("article").count(), 112);

  await ui.click("Approve");
  await ui.shows(ui.turn(1), /completed.*RESULT: at last$/s);
  await ui.shows(ui.turn(2), /completed.*ECHO: patient$/);
}

async function anApprovalOutlastsTheNode(ui, node, scene) {
  const agent = { ...asking, builtinTools: ["bash"], recovery: "resume" };
  const { path, workspace } = await node.room("lasting", { agent });
  const command = "echo once >> log\ncat log";
  await ui.visit("lasting");
  await ui.prompt(`CALL bash ${JSON.stringify({ command })}`);
  await ui.questions.getByLabel("Reason").fill("typed before");
  assert.equal(await ui.questions.locator("pre").first().textContent(), command);

  await node.kill();
  await ui.says("This view is not live");
  const again = await RunningNode.start(scene, { listen: new URL(node.url).host });
  await ui.shows(ui.turn(1).locator("header"), "interrupted");
  assert.equal(await ui.questions.getByLabel("Reason").inputValue(), "typed before");
  assert.equal((await again.get(path)).state, "idle");
  await ui.summary("lasting", "waiting");
  await ui.click("Approve");
  await ui.shows(ui.turn(1), /completed.*resumed in generation 2/s);
  const ran = ui.turn(1).locator(".call", { has: ui.page.getByText("ok", { exact: true }) });
  await ran.locator("summary").click();
  await ui.shows(ran, /^bash.*cat log.*Resultonce/s);
  assert.equal(fs.readFileSync(`${workspace}/log`, "utf8"), "once\n");

  await ran.locator("summary").click();
  await ran.getByText("Result").waitFor({ state: "detached" });
  const followed = await ui.turn(1).textContent();
  await ui.page.reload();
  await ui.shows(ui.turn(1), "completed");
  assert.equal(await ui.turn(1).textContent(), followed);
}

test(
  "the console shows the journal",
  consoleTests(withAgent(), [
    parallelApprovalsAreToldApart,
    anOldQuestionIsOfferedAndTheHistoryIsPagedBack,
    anApprovalOutlastsTheNode,
  ]),
);

async function signedIn(node, body) {
  const browser = await launch();
  try {
    const ui = await Console.open(browser, node);
    await ui.signIn();
    await body(ui);
    assert.deepEqual(ui.faults, []);
  } finally {
    await browser.close();
  }
}

test(
  "with no journal, the console shows outcomes and open questions",
  Cluster.play(
    async (cluster) => {
      const [node] = await cluster.grow(1);
      await node.room("plain");
      await signedIn(node, async (ui) => {
        await ui.visit("plain");
        await ui.shows(ui.page.locator(".notice"), /Only outcomes and open questions.*--database/);
        await ui.prompt('CALL h_ok {"tag":"allowed"}');
        await ui.questions.waitFor();
        await ui.page.reload();
        await ui.shows(ui.turn(1), "running");
        await ui.shows(ui.questions, /h\/ok.*tagallowed/s);
        await ui.click("Approve");
        await ui.shows(ui.turn(1), /completed.*RESULT: /);
      });
    },
    { config: withAgent(asking) },
  ),
);

test(
  "with a database, the console follows a turn whose room moves",
  Cluster.play(
    async (cluster) => {
      const [owner] = await cluster.grow(1, { lease: shortLease });
      const { path } = await owner.room("moving");
      await owner.post(`${path}/turns`, { prompt: 'CALL h_ok {"tag":"allowed"}' }, atOnce);
      const [other] = await cluster.grow(1);
      await signedIn(other, async (ui) => {
        await ui.visit("moving");
        await ui.shows(ui.questions, /h\/ok.*tagallowed/s);
        await kill(owner);
        await ui.shows(ui.turn(1).locator("header"), "interrupted");
        await ui.summary("moving", "waiting");
        await ui.click("Approve");
        await ui.shows(ui.turn(1), /completed.*resumed in generation 2.*RESULT: /s);
      });
    },
    { database: true, config: withAgent({ ...asking, recovery: "resume" }) },
  ),
);
