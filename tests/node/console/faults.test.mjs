// What the console says while a room or the node is unwell, and afterwards.
import * as fs from "node:fs";
import { test } from "node:test";
import { RunningNode, withServer } from "../api/node.mjs";
import { consoleTests } from "./browser.mjs";

const noErrorIsLeft = (ui) => ui.page.locator(".complaint .cause").first().waitFor({ state: "detached" });

async function anErrorGoesWhenTheRoomRecovers(ui, node, scene) {
  const down = scene.path("down");
  fs.writeFileSync(down, "");
  const s = scene.faultServer("s", "--down-while", down);
  const { path } = await node.room("flaky", { mcpServers: { s } });
  await ui.visit("flaky");
  await ui.tab("Tools");
  await ui.click("Start it and list them");
  await ui.shows(ui.alerts, "server_failed");
  await ui.click("Start");
  await ui.page.locator(".above .complaint .cause").waitFor({ state: "attached" });
  await ui.summary("flaky", "failed");
  fs.rmSync(down);
  await node.post(`${path}/start`);
  await ui.summary("flaky", "live");
  await noErrorIsLeft(ui);
}

async function aDeadOptionalServerShows(ui, node, scene) {
  const mcpServers = { f: scene.faultServer("f"), extra: { command: "no-such", required: false } };
  await node.post(`${(await node.room("lame", { mcpServers })).path}/start`);
  await ui.listed(/^lamedegraded$/);
  await ui.visit("lame");
  await ui.summary("lame", "degraded");
  await ui.shows(ui.page.locator(".notice"), /The server extra is down.*"no-such" was not found/);
  await ui.page.getByRole("button", { name: "1 Failed" }).waitFor();
}

async function aScriptErrorIsNotBlamedOnTheNode(ui, node) {
  await node.room("odd");
  await ui.visit("odd");
  await ui.page.route("**/odd/tools", (route) => route.fulfill({ json: { tools: 7 } }));
  await ui.tab("Tools");
  await ui.click("Start it and list them");
  await ui.shows(ui.alerts, /console_error the console itself failed \(TypeError/);
}

async function aFrozenNodeIsWarnedOf(ui, node) {
  await node.post(`${(await node.room("cold")).path}/start`);
  await node.room("colder");
  await ui.page.clock.install();
  await ui.page.reload();
  await ui.visit("cold");
  process.kill(node.pid, "SIGSTOP");
  try {
    await ui.tab("Tools");
    await ui.says("Loading…");
    await ui.page.clock.runFor(20_000);
    await ui.says("Not answering");
    await ui.shows(ui.page.locator(".notice"), /not live.*has not answered for 10 seconds/);
    await ui.says("The tools could not be listed");
    await ui.page.getByRole("option", { name: "colder" }).click();
    await ui.page.getByRole("tablist").waitFor({ state: "hidden" });
    await ui.page.clock.runFor(20_000);
    await ui.shows(ui.page.locator(".empty"), /cannot be shown.*has not answered/);
  } finally {
    process.kill(node.pid, "SIGCONT");
  }
  await ui.says("Connected");
  await ui.summary("colder", "idle");
}

async function anErrorGoesWhenTheNodeIsBack(ui, node, scene) {
  await node.room("patient");
  await ui.visit("patient");
  await node.kill();
  await ui.click("Start");
  await ui.shows(ui.alerts, "the node did not answer");
  await ui.click("Delete");
  await ui.click("Delete", ui.page.getByRole("dialog"));
  await ui.shows(ui.page.getByRole("dialog"), "the node did not answer");
  await RunningNode.start(scene, { listen: new URL(node.url).host });
  await noErrorIsLeft(ui);
}

test(
  "the console shows faults, and that they are over",
  consoleTests(withServer(), [
    anErrorGoesWhenTheRoomRecovers,
    aDeadOptionalServerShows,
    aScriptErrorIsNotBlamedOnTheNode,
    aFrozenNodeIsWarnedOf,
    anErrorGoesWhenTheNodeIsBack,
  ]),
);
