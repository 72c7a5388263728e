// Rooms that are made, changed and deleted, in the console and behind its back.
import assert from "node:assert/strict";
import { test } from "node:test";
import { textOf } from "../api/node.mjs";
import { consoleTests } from "./browser.mjs";

async function aMisspeltCommandIsCorrected(ui, node, scene) {
  const f = { ...scene.faultServer("f"), command: "nodde", env: { KEY: "hush" } };
  const dialog = ui.page.getByRole("dialog");
  await ui.click("New room");
  await dialog.getByLabel("Id", { exact: true }).fill("typo");
  await dialog.getByLabel("Settings").fill(JSON.stringify({ mcpServers: { f } }));
  await ui.click("Create");
  await ui.click("Done");
  assert.equal((await node.get("/v1/rooms/typo")).workspace, scene.path("workspaces/typo"));
  await ui.click("Start");
  await ui.says('"nodde" was not found');

  await ui.tab("Spec");
  await ui.click("Edit");
  const field = ui.page.getByLabel("Spec as JSON");
  const masked = await field.inputValue();
  assert.match(masked, /"KEY": "\*\*\*"/);
  await field.fill(masked.replace("KEY", "OTHER"));
  await ui.click("Save");
  await ui.shows(ui.alerts, "OTHER");
  await field.fill(masked.replace("nodde", "node"));
  await ui.click("Save");
  await ui.shows(ui.page.locator("pre"), '"command": "node"');
  await ui.click("Start");
  await ui.summary("typo", "live");
  const { structuredContent } = await node.post("/v1/rooms/typo/tools/f__surroundings", {});
  assert.equal(structuredContent.env.KEY, "hush");
}

async function anExampleServerIsOffered(ui, node) {
  await ui.click("New room");
  await ui.page.getByLabel("Id", { exact: true }).fill("example");
  await ui.click("Add an example server");
  await ui.click("Create");
  await ui.click("Done");
  await ui.tab("Spec");
  await ui.click("Edit");
  await ui.click("Add an example server");
  await ui.click("Save");
  await ui.shows(ui.page.locator("pre"), "files2");
  const { mcpServers } = await node.get("/v1/rooms/example/spec");
  assert.deepEqual(Object.keys(mcpServers), ["files", "files2"]);
}

async function anEditDoesNotSilentlyUndoAnother(ui, node) {
  const { path } = await node.room("shared");
  await ui.visit("shared");
  await ui.tab("Spec");
  await ui.click("Edit");
  await node.room("shared", { limits: { queuedTurns: 3 } });
  await ui.click("Save");
  await ui.says("changed elsewhere");
  assert.equal((await node.get(`${path}/spec`)).limits.queuedTurns, 3);
  await ui.click("Save");
  await ui.page.getByLabel("Spec as JSON").waitFor({ state: "detached" });
  assert.equal((await node.get(`${path}/spec`)).limits, undefined);
}

async function anIdThatWasJustTakenIsRefused(ui, node, scene) {
  const put = await ui.delay("PUT", "/v1/rooms/raced");
  await ui.click("New room");
  await ui.page.getByLabel("Id", { exact: true }).fill("raced");
  await ui.click("Create");
  await put.arrived;
  assert(await ui.button("Cancel").isDisabled());
  const workspace = scene.path("workspaces/the-other");
  await node.room("raced", { workspace });
  put.release();
  await ui.says("already a room named raced");
  assert.deepEqual(await node.get("/v1/rooms/raced/spec"), { workspace });
}

async function aSlowDeletionShowsAndLeavesOtherRoomsAlone(ui, node) {
  await node.room("doomed");
  await node.room("spared");
  await ui.visit("doomed");
  const deletion = await ui.delay("DELETE", "/v1/rooms/doomed");
  await ui.click("Delete");
  await ui.click("Delete", ui.page.getByRole("dialog"));
  await ui.says("Deleting…");
  assert(await ui.button("Keep it").isDisabled());
  await ui.visit("spared");
  deletion.release();
  await ui.page.getByRole("dialog").waitFor({ state: "detached" });
  assert.match(ui.page.url(), /#\/rooms\/spared$/);
  assert.equal((await node.ask("GET", "/v1/rooms/doomed")).status, 404);
}

async function aFailedDeletionIsToldAfterItsDialogWasClosed(ui, node) {
  await node.room("kept");
  await ui.visit("kept");
  const deletion = await ui.delay("DELETE", "/v1/rooms/kept");
  await ui.click("Delete");
  await ui.click("Delete", ui.page.getByRole("dialog"));
  await ui.page.keyboard.press("Escape");
  await ui.page.getByRole("dialog").waitFor({ state: "detached" });
  (await deletion.arrived).abort();
  await ui.shows(ui.page.getByRole("dialog"), "the node did not answer");
  await ui.click("Keep it");
}

async function thePageFollowsTheApi(ui, node, scene) {
  const serving = (tool) => ({ mcpServers: { s: scene.faultServer("s", "--tool", tool) } });
  const { path } = await node.room("moved", serving("old"));
  await ui.visit("moved");
  await ui.tab("Spec");
  await ui.says('"old"');
  await node.room("moved", { ...serving("new"), workspace: scene.path("workspaces/far") });
  await ui.says('"new"');
  await ui.shows(ui.page.locator(".workspace"), /\/far$/);

  await ui.tab("Tools");
  assert.equal(textOf(await node.post(`${path}/tools/s__new`, {})), "s/new");
  await ui.says("The tool new");
  await node.ok("DELETE", path);
  await node.room("moved", serving("new"));
  await ui.shows(ui.page.locator(".workspace"), /\/moved$/);
  await ui.says("only while it runs");
  await ui.says("No recent events");
  assert.equal((await node.get(path)).generation, 0);
}

async function aSealedRoomIsEditedAndFoundByItsLabels(ui, node) {
  const prices = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
  const provider = { api: "anthropic", key: "sk-hush", url: "http://127.0.0.1:9", headers: { "x-org": "hush" }, prices };
  const odd = '<b>Acme</b> "Inc"';
  const { path } = await node.room("sealed", {
    agent: { model: "m", provider },
    sandbox: { network: { allow: ["*.example.org", "127.0.0.1:5432"] } },
    budget: { roomCost: 5 },
    labels: { customer: odd, plan: "team" },
  });
  await node.room("other", { labels: { customer: "acme", plan: "teams" } });
  const before = await node.get(`${path}/spec`);
  await ui.visit("sealed");
  await ui.says("$0.00 of $5.00");
  await ui.tab("Spec");
  await ui.click("Edit");
  const field = ui.page.getByLabel("Spec as JSON");
  const shown = await field.inputValue();
  assert(!shown.includes("hush") && shown.includes("*.example.org") && shown.includes("3.75"), shown);
  await field.fill(shown.replace('"roomCost": 5', '"roomCost": 7.5'));
  await ui.click("Save");
  await ui.says("$0.00 of $7.50");
  assert.deepEqual(await node.get(`${path}/spec`), { ...before, budget: { roomCost: 7.5 } });

  await ui.listed("other");
  const listed = () => ui.page.locator("#rooms .name").allTextContents();
  await ui.click(`customer: ${odd}`);
  assert.deepEqual(await listed(), ["sealed"]);
  for (const [search, ids] of [
    ["plan:team", ["sealed"]],
    ["plan:", ["other", "sealed"]],
    ["plan: customer:acme", ["other"]],
    ["constructor:", []],
  ]) {
    await ui.page.getByLabel("Search rooms").fill(search);
    assert.deepEqual(await listed(), ids);
  }
}

test(
  "the console makes, changes and follows rooms",
  consoleTests(
    (scene) => ({ workspaceRoot: scene.path("workspaces") }),
    [
      aMisspeltCommandIsCorrected,
      anExampleServerIsOffered,
      anEditDoesNotSilentlyUndoAnother,
      anIdThatWasJustTakenIsRefused,
      aSlowDeletionShowsAndLeavesOtherRoomsAlone,
      aFailedDeletionIsToldAfterItsDialogWasClosed,
      thePageFollowsTheApi,
      aSealedRoomIsEditedAndFoundByItsLabels,
    ],
  ),
);
