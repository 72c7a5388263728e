// The package as its users get it: packed, and installed outside the checkout.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import openapiTS, { astToString } from "openapi-typescript";
import { descriptionText } from "../../node/api/description.mjs";
import { wholeJournal } from "../../node/api/journal.mjs";
import { withAgent, withNode } from "../../node/api/node.mjs";
import { inCheckout } from "../../node/commands/scene.mjs";
import { deltaText, restart } from "./support.mjs";

const project = fs.mkdtempSync(join(tmpdir(), "roomhost-client-"));
after(() => fs.rmSync(project, { recursive: true }));
const inProject = (path) => join(project, path);

/** The folders of what a package declares that it needs. They stand in for a registry. */
function dependenciesOf(folder) {
  const { dependencies = {} } = JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
  const folders = Object.keys(dependencies).map((name) => inCheckout(`node_modules/${name}`));
  return [...folders, ...folders.flatMap(dependenciesOf)];
}

const npm = (...args) => execFileSync("npm", [...args, "--offline", "--ignore-scripts", "--silent"], { cwd: project });
const source = inCheckout("clients/typescript");
fs.writeFileSync(inProject("package.json"), '{"type": "module"}');
npm("install", "--no-audit", "--install-links", `./${npm("pack", source).toString().trim()}`, ...dependenciesOf(source));
const installed = (name) => import(createRequire(inProject("index.js")).resolve(name));

test("the chat transport loads without ai and the browser's file loads by itself", async () => {
  assert(!fs.existsSync(inProject("node_modules/ai")));
  assert((await installed("@roomhost/client/chat")).RoomhostChatTransport);
  // A data URL can import no package and no other file.
  const bundle = fs.readFileSync(inProject("node_modules/@roomhost/client/dist/browser.js"), "base64");
  assert.deepEqual(Object.keys(await import(`data:text/javascript;base64,${bundle}`)), ["Roomhost", "RoomhostError"]);
});

test("its types and those generated from the description compile a consumer", async () => {
  fs.cpSync(inCheckout("tests/clients/typescript/consumer"), project, { recursive: true });
  fs.writeFileSync(inProject("schema.ts"), astToString(await openapiTS(descriptionText)));
  for (const name of ["ai", "@types"]) fs.symlinkSync(inCheckout(`node_modules/${name}`), inProject(`node_modules/${name}`));
  const flags = "--noEmit --strict --skipLibCheck --types node --module nodenext client.ts generated.ts".split(" ");
  const { status, stdout } = spawnSync(inCheckout("node_modules/.bin/tsc"), flags, { cwd: project, encoding: "utf8" });
  assert.deepEqual({ status, stdout }, { status: 0, stdout: "" });
});

test(
  "a turn goes on across kills with each entry and each part of its text once",
  withNode(withAgent({ recovery: "resume", builtinTools: ["bash"], approval: "writes" }), async (node, scene) => {
    const { Roomhost } = await installed("@roomhost/client");
    const room = new Roomhost({ url: node.url, token: node.token, retryForMs: 120_000 }).room("a");
    await room.put({ workspace: scene.path("workspaces/a"), checkpoints: true });
    const script = ["QUIET", 'CALL bash {"command":"echo x >> made"}', "STREAM 2", "SAY first", `WAIT ${scene.path("on")}`, "SAY second"];
    const turn = await room.prompt(script.join("\n"));

    const items = [];
    let restarted;
    for await (const item of turn) {
      items.push(item);
      if (item.type === "question.opened") {
        let answered;
        await restart(scene, () => void (answered = room.answer(item.id, { value: "Approve" })));
        await answered;
      }
      // The client is left to find the node gone.
      if (deltaText(items).startsWith("first")) restarted ??= restart(scene, () => fs.writeFileSync(scene.path("on"), ""));
    }
    const journal = await wholeJournal(await restarted, "/v1/rooms/a");
    assert.deepEqual(items.filter((item) => item.type !== "delta"), journal);
    assert.equal(journal.filter((entry) => entry.type === "turn.resumed").length, 2);
    assert.equal(deltaText(items), "first\nsecond");
    const { status, text } = await turn.outcome();
    assert.deepEqual([status, text], ["completed", "first\nsecond"]);
    assert.match((await turn.diff()).patch, /\+\+\+ b\/made\n@@.*\n\+x\n$/);
  }),
);
