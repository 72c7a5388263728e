// The console's files, diffs, rewinds and forks.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { Room, sh, withCheckpoints } from "../files/workspace.mjs";
import { consoleTests } from "./browser.mjs";

const markup = "<img src=x onerror=alert(1)>";
const page = "<script>alert(1)</script>";

const dialog = (ui) => ui.page.getByRole("dialog");
const article = (ui, name) => ui.page.getByRole("article", { name, exact: true });
const articles = (ui) => ui.page.getByRole("article").evaluateAll((all) => all.map((each) => each.ariaLabel));

async function downloaded(ui, name) {
  const [download] = await Promise.all([ui.page.waitForEvent("download"), ui.click(name)]);
  return { name: download.suggestedFilename(), bytes: fs.readFileSync(await download.path()) };
}

async function upload(ui, files) {
  const [chooser] = await Promise.all([ui.page.waitForEvent("filechooser"), ui.click("Upload")]);
  await chooser.setFiles(files);
}

async function filesAreBrowsedAsText(ui, node) {
  const room = await Room.put(node, "browsed");
  const files = ui.page.getByRole("tabpanel", { name: "Files" });
  room.sh(`mkdir 'a #?%2e' many $'\\xff'; echo '${page}' > 'a #?%2e/${markup}.html'; echo latin > $'\\xff/\\xfe'
    touch empty $'new\\nline\\xe2\\x80\\xae' many/{1001..1201}; printf 'a\\0' > binary; ln -s many link; ln -s .. outside
    seq 20000 > huge; truncate -s 5G huge`);
  await ui.visit("browsed");
  await ui.tab("Files");
  await ui.button("new↵line⟨U+202E⟩").waitFor();
  await ui.button("a #?%2e").press("Enter");
  await ui.button(`${markup}.html`).waitFor();
  await ui.page.keyboard.press("Tab");
  await ui.page.keyboard.press("Enter");
  await ui.says(page);
  assert.equal(await files.locator("img, script").count(), 0);

  await ui.page.evaluate(() => {
    const make = URL.createObjectURL;
    globalThis.blobTypes = [];
    URL.createObjectURL = (blob) => (globalThis.blobTypes.push(blob.type), make(blob));
  });
  assert.equal(`${(await downloaded(ui, "Download")).bytes}`, `${page}\n`);
  await ui.click("Workspace");
  const archive = await downloaded(ui, "Download many");
  assert.equal(archive.name, "many.tar");
  assert.match(sh("/", "tar t", archive.bytes), /1201/);
  assert.deepEqual(await ui.page.evaluate(() => globalThis.blobTypes), Array(2).fill("application/octet-stream"));

  for (const [names, text] of [
    [["\ufffd", "\ufffd"], "latin"],
    [["empty"], "This file is empty"],
    [["binary"], "This file is not text"],
    [["huge"], "The first 64.0 KiB of 5.0 GiB"],
    [["outside"], (await room.fetch("/files/outside")).body.detail],
  ]) {
    for (const name of names) await ui.click(name, files.getByRole("list", { name: "Entries" }));
    await ui.shows(files, text);
    await ui.click("Workspace");
  }
  await ui.click("link");
  await ui.click("Show more");
  await files.getByText("1201", { exact: true }).waitFor();
  assert.equal(await files.locator(".entries li").count(), 201);
  assert.equal((await room.get("")).generation, 0);
}

async function filesAreUploadedAndDeleted(ui, node) {
  const room = await Room.put(node, "plain", { checkpoints: false });
  await ui.visit("plain");
  await ui.tab("Files");
  await ui.says("This folder is empty");
  await room.turn("mkdir d; echo old > d/taken");
  await ui.click("d");
  await upload(ui, [
    { name: "taken", mimeType: "text/plain", buffer: Buffer.from("new") },
    { name: `${markup} #?.tar`, mimeType: "application/x-tar", buffer: Buffer.from("whole") },
  ]);
  await ui.shows(dialog(ui), /Replace 1 file\?.*taken/);
  assert.equal(room.sh("cat d/*.tar d/taken"), "wholeold\n");
  await ui.click("Replace");
  await ui.says("3 bytes");
  assert.equal(room.sh("cat d/taken"), "new");

  await ui.click("Workspace");
  await ui.click("Delete d");
  await ui.click("Keep it");
  assert.equal(room.sh("ls"), "d\n");
  await ui.click("Delete d");
  await ui.click("Delete", dialog(ui));
  await ui.says("This folder is empty");

  await ui.tab("Turns");
  await ui.shows(ui.turn(1), "completed");
  assert.equal(await ui.turn(1).getByRole("button").count(), 0);
}

async function aTurnOpensToItsPatch(ui, node) {
  const room = await Room.put(node, "changed");
  const asked = [];
  ui.page.on("request", (request) => request.url().endsWith("/diff") && asked.push(request));
  room.sh("echo '-- old' > edited; seq 9 > before");
  await room.turn(`printf '++ new\\rdiff --git a/x b/x\\n' > edited; mv before after; printf '\\0' > binary; seq 9000 > long
    echo '${page}' > 'é "${markup}'`);
  await ui.visit("changed");
  await ui.shows(ui.turn(1), /5 files changedrenamedbefore → after.*binarybinarymodifiededited\+1−1addedlong\+9,000/);
  assert.equal(asked.length, 0);

  await ui.turn(1).getByText("Diff", { exact: true }).click();
  const patch = ui.page.getByRole("group", { name: "Diff of turn 1" });
  await ui.shows(patch, /A binary file.*8,501 more lines not shown/s);
  assert.deepEqual(await patch.getByRole("heading").allTextContents(), ["after", "binary", "edited", "long", `é "${markup}`]);
  assert.deepEqual(await patch.locator(".deleted").allTextContents(), ["--- old\n"]);
  assert.equal(await patch.locator(".added").last().textContent(), `+${page}\n`);
  assert.equal(await ui.turn(1).locator("img, script").count(), 0);
  assert.deepEqual((await downloaded(ui, "Download the patch")).bytes, await room.patch("/turns/1/diff"));
}

async function aRoomIsRewoundAndForked(ui, node) {
  const room = await Room.put(node, "parent");
  await room.turn("echo 1 > f");
  await room.turn("echo 2 > f");
  await ui.visit("parent");
  await ui.prompt("sleep 1000");
  await ui.shows(ui.turn(3), "running");
  assert.equal(await ui.button("Rewind to turn 3").count(), 0);
  await ui.click("Rewind to turn 2");
  await ui.click("Rewind");
  await ui.shows(dialog(ui).getByRole("alert"), /^busy ./);
  await ui.page.keyboard.press("Escape");
  await ui.click("Cancel turn");
  await ui.shows(ui.turn(3), "cancelled");

  await ui.click("Rewind to turn 1");
  await ui.page.getByLabel("Back to").selectOption("0");
  await ui.page.getByLabel("conversation").uncheck();
  await ui.click("Rewind");
  await ui.shows(article(ui, "Rewound"), "The files went back to the start, before turn 1.");
  assert.equal(room.sh("ls"), "");
  await dialog(ui).waitFor({ state: "detached" });
  await ui.click("Undo");
  await ui.click("Undo", dialog(ui));
  await ui.shows(article(ui, "Rewind undone"), "The files went back");
  assert.equal(room.sh("cat f"), "2\n");

  await ui.click("Fork at turn 1");
  await dialog(ui).getByLabel("Id").fill("child");
  await ui.page.keyboard.press("Enter");
  const token = await ui.page.getByLabel("Its token").inputValue();
  assert.match((await node.get("/v1/rooms/child", { token })).workspace, /\/workspaces\/child$/);
  await ui.click("Done");
  await ui.shows(article(ui, "Forked"), "This room was forked from parent at the end of turn 1.");
  await ui.prompt("echo has $(cat f)");
  await ui.shows(ui.turn(1), /completed.*has 1/);
  assert.deepEqual(await articles(ui), ["Forked", "Turn 1"]);
  await ui.page.getByRole("link", { name: "parent" }).click();
  await ui.page.getByRole("link", { name: "child" }).waitFor();
  assert.deepEqual(await articles(ui), ["Turn 1", "Turn 2", "Turn 3", "Rewound", "Rewind undone", "Forked"]);
}

test(
  "the console shows and changes files",
  consoleTests(withCheckpoints(), [
    filesAreBrowsedAsText,
    filesAreUploadedAndDeleted,
    aTurnOpensToItsPatch,
    aRoomIsRewoundAndForked,
  ]),
);
