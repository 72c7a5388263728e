// The console, on rooms that have real servers and no agent.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { RunningNode, withServer } from "../api/node.mjs";
import { Provider } from "../oauth/provider.mjs";
import { consoleTests } from "./browser.mjs";

const markup = `<img src=x onerror="document.title='run'"><b>bold</b>`;

async function onlyTheAdminGetsIn(ui, node) {
  const { token } = await node.room("tenant");
  await ui.click("Sign out");
  await ui.signIn("wrong");
  await ui.says("does not know this token");
  await ui.signIn(token);
  await ui.says("needs the admin token");
  await ui.signIn();
  await ui.listed("tenant");
  await ui.page.reload();
  await ui.listed("tenant");
  assert.equal(await ui.page.evaluate(() => localStorage.length + document.cookie.length), 0);
}

async function thePolicyRefusesMarkupAndInlineCode(ui, node) {
  const { headers } = await node.ask("GET", "/", { token: null });
  assert.match(headers["content-security-policy"], /^default-src 'none'; script-src 'self';/);
  assert.doesNotMatch(headers["content-security-policy"], /unsafe|\*/);
  const write = ui.page.evaluate(() => (document.body.innerHTML = "<b></b>"));
  await assert.rejects(write, /TrustedHTML/);
  await ui.page.evaluate(() => {}); // Its report has come by now.
  ui.faults.length = 0;
  for (const name of ["none.js", "..%2Fconfig%2Fschema.json"])
    assert.equal((await node.ask("GET", `/console/${name}`)).status, 404);
}

async function aRoomIsMadeUsedAndDeletedByKeyboard(ui, node, scene) {
  const { keyboard } = ui.page;
  const press = async (name) => {
    const focused = () => ui.page.evaluate(() => document.activeElement.textContent);
    for (let i = 0; (await focused()) !== name; i++) {
      assert(i < 40, `Tab does not reach ${name}`);
      await keyboard.press("Tab");
    }
    await keyboard.press("Enter");
  };
  await keyboard.press("n");
  await keyboard.type("made\n");
  const token = await ui.page.getByLabel("Its token").inputValue();
  const { workspace } = await node.get("/v1/rooms/made", { token });
  assert.equal(workspace, `${scene.workspace}/workspaces/made`);
  await keyboard.press("Escape");
  await ui.says("This room has no agent");

  await press("Start");
  await ui.actor(/^serverf\d+ toolsready$/);
  await ui.listed(/^madelive$/);
  await press("Retire");
  await ui.span(/Generation 1retired/);
  await ui.listed(/^madeidle$/);

  await keyboard.press("n");
  await keyboard.type("made");
  await keyboard.press("Tab");
  await keyboard.type("/elsewhere\n");
  await ui.says("already a room named made");
  await keyboard.press("Escape");
  assert.equal((await node.get("/v1/rooms/made")).workspace, workspace);

  await press("Delete");
  await press("Delete");
  await ui.says("Choose a room");
  await ui.page.getByRole("option", { name: "made" }).waitFor({ state: "detached" });
  assert.equal((await node.ask("GET", "/v1/rooms/made")).status, 404);
}

async function accessIsGranted(ui, node) {
  const { path } = await node.room("shared");
  await ui.visit("shared");
  await ui.click("Grant");
  await ui.page.getByLabel("Prompt, steer and cancel").check();
  await ui.click("Make a token");
  const token = await ui.page.getByLabel("Its token").inputValue();
  await ui.click("Done");
  await node.get(path, { token });
  await node.post(`${path}/cancel`, undefined, { token });
  assert.equal((await node.ask("GET", `${path}/tools`, { token })).status, 403);
}

async function lookingStartsNothing(ui, node) {
  const { path } = await node.room("asleep", { mcpServers: { s: { command: "x", env: { K: "hush" } } } });
  await ui.visit("asleep");
  await ui.tab("Tools");
  await ui.says("only while it runs");
  await ui.page.keyboard.press("ArrowRight");
  await ui.says('"K": "***"');
  assert.equal((await node.get(path)).generation, 0);
}

async function theOpenRoomIsNotOpenedAgain(ui, node) {
  await node.room("same");
  await ui.visit("same");
  await ui.tab("Spec");
  // As when the address changed while the page signed in.
  await ui.page.evaluate(() => dispatchEvent(new HashChangeEvent("hashchange")));
  assert(await ui.page.getByRole("tab", { name: "Spec", selected: true }).isVisible());
}

async function aToolIsTriedAndCancelled(ui, node, scene) {
  await node.room("tools");
  await ui.visit("tools");
  await ui.tab("Tools");
  await ui.click("Start it and list them");
  await ui.call("f__echo", '{"n": 123456789012345678901234567890}');
  await ui.shows(ui.region("Result"), '"n": 123456789012345678901234567890');

  await ui.call("f__fail", JSON.stringify({ text: markup }));
  await ui.shows(ui.region("Result"), `Resulterror`);
  assert.equal(await ui.region("Result").locator(".text").textContent(), markup);
  assert.equal(await ui.page.locator("main img, main b").count(), 0);

  await ui.call("f__sized", '{"bytes": 8000000}');
  await ui.shows(ui.region("Result").locator(".text"), "and 7,800,000 more characters");

  await ui.call("f__hold", "{}");
  await ui.actor(/^callf__hold#\d+running$/);
  await ui.click("Cancel call");
  await ui.span(/f__holdcancelled/);
  await scene.seen("f", "notifications/cancelled");
  assert.equal(await ui.region("Actors").locator("[data-kind=call]").count(), 0);
}

async function aToolsSchemaBecomesAForm(ui, node) {
  const mcpServers = { e: { command: "mcp-server-everything" } };
  await node.post(`${(await node.room("forms", { mcpServers })).path}/start`);
  await ui.visit("forms");
  await ui.tab("Tools");
  await ui.pick("e__get-sum");
  await ui.page.getByRole("spinbutton").first().fill("007");
  await ui.page.getByRole("spinbutton").last().fill(".5");
  await ui.click("Call");
  await ui.shows(ui.region("Result"), "is 7.5");
  await ui.page.getByRole("spinbutton").first().clear();
  await ui.page.getByRole("spinbutton").first().pressSequentially("5.e2");
  await ui.click("Call");
  await ui.shows(ui.region("Result"), "is 500.5");
  await ui.pick("e__get-tiny-image");
  await ui.click("Call");
  await ui.region("Result").getByRole("img").evaluate((image) => image.decode());
}

async function aStartIsSeenToWaitAndToFail(ui, node, scene) {
  const gate = scene.path("gate");
  const slow = scene.faultServer("slow", "--gate", gate);
  const { path } = await node.room("failing", { mcpServers: { slow } });
  await ui.visit("failing");
  await ui.click("Start");
  await ui.actor(/^serverslowconnecting$/);
  await ui.listed(/^failingstarting$/);
  fs.writeFileSync(gate, "");
  await ui.actor(/^roomfailinggeneration 1live$/);

  await node.room("failing", { mcpServers: { [markup]: { command: "no-such-program" } } });
  await node.ask("POST", `${path}/start`);
  await ui.span(/Generation 2failed.*server_failed.*"no-such-program" was not found/);
  await ui.shows(ui.page.locator(".notice"), /<b>bold<\/b>.*was not found/);
  await ui.page.getByRole("button", { name: "Failed" }).click();
  await ui.listed(/^failingfailed$/);
  await ui.says(/^1 of \d+ rooms$/);

  await node.ok("DELETE", path);
  await ui.says("This room cannot be shown");
}

async function aServerIsSignedInTo(ui, node) {
  const provider = await Provider.start();
  await node.room("guarded", { mcpServers: { crm: { url: provider.url } } });
  await ui.visit("guarded");
  await ui.click("Start");
  const link = ui.page.getByRole("link", { name: /^Open 127\.0\.0\.1/ });
  await link.click();
  await ui.actor(/^servercrm\d+ tools?ready$/);
  await link.waitFor({ state: "detached" });
}

async function itIsLightOrDark(ui) {
  const brightness = async () => {
    const colour = await ui.page.evaluate(() => getComputedStyle(document.body.parentElement).background);
    return Number(/\d+/.exec(colour)) > 128 ? "light" : "dark";
  };
  for (const colorScheme of ["light", "dark"]) {
    await ui.page.emulateMedia({ colorScheme });
    assert.equal(await brightness(), colorScheme);
  }
  await ui.click("Theme");
  await ui.page.reload();
  await ui.says("Connected");
  assert.equal(await brightness(), "light");
}

async function itOutlivesARestart(ui, node, scene) {
  const { path } = await node.room("lasting");
  await node.post(`${path}/start`);
  await ui.visit("lasting");
  await ui.span(/Generation 1live/);
  await node.kill();
  await ui.says("Reconnecting");
  await ui.says("This view is not live");
  const again = await RunningNode.start(scene, { listen: new URL(node.url).host });
  await ui.listed(/^lastingidle$/);
  await again.post(`${path}/start`);
  await ui.span(/Generation 2live/);
  assert.equal(await ui.region("Timeline").getByText("live").count(), 1);
}

async function tenThousandRoomsAreSearched(ui, node) {
  const before = (await node.get("/v1/rooms")).rooms.length;
  const idOf = (n) => `ticket-${String(n).padStart(5, "0")}`;
  let made = 0;
  const make = async () => {
    while (made < 10_000) await node.room(idOf(++made));
  };
  await Promise.all(Array.from({ length: 32 }, make));
  await ui.says(`${(before + made).toLocaleString("en")} rooms`);
  assert((await ui.page.locator("#rooms [role=option]").count()) < 50);

  const { keyboard } = ui.page;
  await keyboard.press("/");
  await keyboard.type("TICKET 0999");
  await ui.says(/^11 of/);
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await ui.page.getByRole("heading", { name: idOf(9990) }).waitFor();

  await ui.page.getByRole("combobox").fill("ticket");
  await ui.page.getByRole("listbox", { name: "Rooms" }).press("End");
  await node.post(`/v1/rooms/${idOf(10_000)}/start`);
  await ui.listed(/^ticket-10000live$/);
}

test(
  "the console shows and drives rooms",
  consoleTests(withServer(), [
    onlyTheAdminGetsIn,
    thePolicyRefusesMarkupAndInlineCode,
    aRoomIsMadeUsedAndDeletedByKeyboard,
    accessIsGranted,
    lookingStartsNothing,
    theOpenRoomIsNotOpenedAgain,
    aToolIsTriedAndCancelled,
    aToolsSchemaBecomesAForm,
    aStartIsSeenToWaitAndToFail,
    aServerIsSignedInTo,
    itIsLightOrDark,
    itOutlivesARestart,
    tenThousandRoomsAreSearched,
  ]),
);
