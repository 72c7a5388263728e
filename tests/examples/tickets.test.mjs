// examples/tickets, as a person uses it: in a browser, while its node is killed and replaced.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { test } from "node:test";
import { Webhook } from "standardwebhooks";
import { Scene, inCheckout } from "../node/commands/scene.mjs";
import { launch } from "../node/console/browser.mjs";

const secret = `whsec_${randomBytes(32).toString("base64")}`;
const markup = '<img src=x onerror="document.body.remove()">';

async function workOnTicket(page, url, killNode) {
  const shows = (part, hasText) => part.filter({ hasText }).waitFor();
  const log = page.getByRole("log");
  const approve = page.getByRole("button", { name: "Approve" });
  await page.goto(url);
  await page.getByLabel("Title").fill(`Free shipping ${markup}`);
  await page.getByRole("button", { name: "Open ticket" }).click();
  await shows(page.getByRole("heading", { level: 1 }), markup);

  await approve.waitFor();
  await page.getByLabel("Correction").fill(`Please add a test ${markup}`);
  await page.keyboard.press("Enter");
  await page.getByText("The agent gets this at its next step").waitFor();
  await approve.click();
  await shows(log, "no test covers the limit");

  await approve.waitFor();
  await killNode();
  await shows(log, "interrupted");
  await approve.click();
  await shows(page.getByRole("article"), "2 files changed, for $0.11");
  assert.equal(await page.getByRole("status").innerText(), "completed");
  assert.equal(await page.locator("img").count(), 0);

  const live = await log.textContent();
  assert.match(live, /an order of exactly \$50 ships free .*pass 3/s);
  assert.equal(live.split("no test covers the limit").length, 2);
  await page.reload();
  await page.getByRole("article").waitFor();
  assert.equal(await log.textContent(), live);
}

async function checkPatch(page, scene) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download the patch").click()]);
  const cwd = scene.path("shop");
  fs.cpSync(inCheckout("examples/tickets/stage/shop"), cwd, { recursive: true });
  execFileSync("git", ["apply", await download.path()], { cwd });
  assert.equal((await import(`${cwd}/shipping.mjs`)).shipping(5000), 0);
}

async function checkBackend(url, room) {
  const post = (path, options) => fetch(url + path, { method: "POST", ...options });
  const report = (turn) => fetch(`${url}${room}/reports/${turn}`).then((response) => response.json());
  const deliver = async (key, more) => {
    const data = { type: "turn.ended", room, labels: { app: "tickets" }, status: "failed", usage: { cost: 9 }, ...more };
    const [body, now] = [JSON.stringify({ type: data.type, data }), new Date()];
    const signature = new Webhook(key).sign("again", now, body);
    const headers = { "webhook-id": "again", "webhook-timestamp": `${Math.floor(now / 1000)}`, "webhook-signature": signature };
    return (await post("webhook", { body, headers })).status;
  };
  const first = await report(1);
  assert.equal(await deliver(secret, { turn: 1 }), 200);
  assert.equal(await deliver("whsec_AAAA", { turn: 2 }), 401);
  assert.equal(await deliver(secret, { turn: 2, erased: true }), 200);
  assert.deepEqual([await report(1), await report(2)], [first, null]);
  assert.equal((await post(`${room}/token`, { headers: { origin: "http://elsewhere.example" } })).status, 403);
}

test(
  "I1 I2: a ticket is approved, corrected and reported, through a kill of its node",
  Scene.play(async (scene) => {
    Object.assign(scene.env, { TMPDIR: scene.root, WEBHOOK_SECRET: secret });
    const example = scene.spawn("node", [inCheckout("examples/tickets/main.mjs")]);
    const browser = await launch();
    try {
      await example.printed(/^Open http/m);
      const [url] = /http\S+/.exec(example.stdout);
      const page = await browser.newPage();
      page.setDefaultTimeout(120_000);
      const [faults, toNode] = [[], []];
      page.on("pageerror", (error) => faults.push(error));
      page.on("request", (request) => request.headers().authorization && toNode.push(request));

      await workOnTicket(page, url, () => {
        example.child.stdin.write("\n");
        return example.printed(/^Another node/m);
      });
      await checkPatch(page, scene);
      const room = new URL(page.url()).hash.slice(1);
      await checkBackend(url, room);

      assert(toNode.length > 0);
      for (const request of toNode) {
        const headers = { authorization: request.headers().authorization };
        assert.equal((await fetch(new URL(`/v1/rooms/${room}/diff`, request.url()), { headers })).status, 403);
      }
      assert.deepEqual(faults, []);
    } finally {
      await browser.close();
      example.child.kill("SIGTERM");
      await example.ended();
    }
    assert.equal(example.status, 0, example.stderr);
    assert.equal(example.stdout.match(/^completed for \$0\.11/gm).length, 1);
  }),
);
