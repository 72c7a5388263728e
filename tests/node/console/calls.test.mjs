// Calls from the Tools tab.
import assert from "node:assert/strict";
import { test } from "node:test";
import { withServer } from "../api/node.mjs";
import { consoleTests } from "./browser.mjs";

async function openTools(ui, node, id, spec) {
  const { path } = await node.room(id, spec);
  await node.post(`${path}/start`);
  await ui.visit(id);
  await ui.tab("Tools");
}

async function aCallOutlastsThePickOfAnotherTool(ui, node, scene) {
  await openTools(ui, node, "picks");
  const others = ui.page.getByRole("list", { name: "Other calls" });
  await ui.call("f__hold", "{}");
  await scene.seen("f", "tools/call");
  await ui.pick("f__say");
  await ui.shows(others, /f__holdrunning/);
  await ui.click("Cancel call", others);
  await scene.seen("f", "notifications/cancelled");
  await others.waitFor({ state: "hidden" });

  await ui.call("f__hold", '{"text": "worth the wait"}');
  await scene.seen("f", "tools/call", 2);
  await ui.call("f__release", "{}");
  await ui.shows(others, /f__holdok/);
  await ui.click("Show", others);
  await ui.shows(ui.region("Result"), "worth the wait");
}

async function callsLeaveThePageAConnection(ui, node, scene) {
  const names = ["a", "b", "c"];
  const mcpServers = Object.fromEntries(names.map((name) => [name, scene.faultServer(name)]));
  await openTools(ui, node, "many", { mcpServers });
  for (const name of names) await ui.call(`${name}__hold`, "{}");
  await ui.shows(ui.alerts, "no connection to spare");
  await ui.click("Retire");
  await ui.summary("many", "idle");
}

async function twoWindowsLeaveEachOtherAConnection(ui, node) {
  await node.room("left");
  const { path } = await node.room("right");
  await ui.visit("left");
  const opening = ui.page.waitForEvent("popup");
  await ui.page.evaluate(() => void open("#/rooms/right"));
  const other = await opening;
  const following = () => other.waitForResponse(`**${path}/journal`);
  await following();
  await following();
  await ui.click("Start");
  await ui.summary("left", "live");
}

async function aResultIsBounded(ui, node) {
  await openTools(ui, node, "deep");
  const shown = () => ui.region("Result").evaluate((result) => result.textContent.length);
  const nested = `${"[".repeat(250)}${Array(99_000).fill(0)}${"]".repeat(250)}`;
  await ui.call("f__echo", `{"n":${nested}}`);
  await ui.shows(ui.region("Result"), "0,0]]]");
  assert((await shown()) < 201_000);

  const content = Array(10).fill({ type: "text", text: "x".repeat(100_000) });
  await ui.page.route("**/tools/f__say", (route) => route.fulfill({ json: { content } }));
  await ui.call("f__say", "{}");
  await ui.says("8 more blocks not shown");
  assert((await shown()) < 401_000);
}

test(
  "the console calls tools",
  consoleTests(withServer(), [
    aCallOutlastsThePickOfAnotherTool,
    callsLeaveThePageAConnection,
    twoWindowsLeaveEachOtherAConnection,
    aResultIsBounded,
  ]),
);
