// Debian's Chromium on the console of a node. It can reach nothing but loopback.
import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { withNode } from "../api/node.mjs";

const timeoutMs = 120_000;

export function launch() {
  const noBus = "unix:path=/nonexistent";
  return chromium.launch({
    executablePath: "/usr/bin/chromium",
    timeout: timeoutMs,
    args: [
      "--disable-background-networking",
      "--disable-gpu",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
    env: { ...process.env, DBUS_SYSTEM_BUS_ADDRESS: noBus, DBUS_SESSION_BUS_ADDRESS: noBus },
  });
}

/** A page with words for the console's parts. Each that waits fails at its timeout. */
export class Console {
  /** Script errors, breaches of the page's policy, and requests to anywhere but the node. */
  faults = [];

  static async open(browser, node, options) {
    const page = await browser.newPage({ viewport: { width: 1360, height: 850 }, ...options });
    const ui = Object.assign(new Console(), { page, node });
    page.setDefaultTimeout(timeoutMs);
    page.on("pageerror", (error) => ui.faults.push(error.stack));
    page.on("console", (message) => {
      if (/Content Security|Trusted/.test(message.text())) ui.faults.push(message.text());
    });
    page.on("request", (request) => {
      const url = request.url();
      if (!url.startsWith(`${node.url}/`) && !url.startsWith("data:")) ui.faults.push(url);
    });
    await page.goto(node.url);
    return ui;
  }

  async signIn(token = this.node.token) {
    await this.page.getByLabel("Admin token").fill(token);
    await this.page.keyboard.press("Enter");
  }

  async visit(id) {
    await this.page.goto(`${this.node.url}/#/rooms/${id}`);
    await this.page.getByRole("heading", { name: id, exact: true }).waitFor();
  }

  async prompt(text) {
    await this.page.getByLabel("Prompt").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async call(tool, json) {
    await this.pick(tool);
    await this.click("Edit as JSON");
    await this.page.getByLabel("Arguments").fill(json);
    await this.click("Call");
  }

  /** Waits until the list and the header both have that word for the open room. */
  async summary(id, word) {
    await this.listed(new RegExp(`^${id}${word}$`));
    await this.shows(this.page.locator(".identity .badge"), new RegExp(`^${word}$`));
  }

  /** Keeps a request of the page from the node until it is released. */
  async delay(method, path) {
    let arrive;
    const arrived = new Promise((resolve) => (arrive = resolve));
    await this.page.route(`**${path}`, (route) =>
      route.request().method() === method ? arrive(route) : route.fallback(),
    );
    return { arrived, release: () => arrived.then((route) => route.continue()) };
  }

  get questions() {
    return this.page.getByRole("form", { name: "Question" });
  }

  get alerts() {
    return this.page.getByRole("alert");
  }

  button = (name, within = this.page) => within.getByRole("button", { name, exact: true });
  click = (name, within) => this.button(name, within).click();
  pick = (tool) => this.page.getByLabel("Tool", { exact: true }).selectOption(tool);
  tab = (name) => this.page.getByRole("tab", { name }).click();
  region = (name) => this.page.getByRole("region", { name });
  turn = (n) => this.page.getByRole("article", { name: `Turn ${n}`, exact: true });

  shows = (part, hasText) => part.filter({ hasText }).first().waitFor();
  listed = (hasText) => this.shows(this.page.locator("#rooms [role=option]"), hasText);
  actor = (hasText) => this.shows(this.region("Actors").getByRole("listitem"), hasText);
  span = (hasText) => this.shows(this.region("Timeline").getByRole("listitem"), hasText);
  says = (text) => this.page.getByText(text).locator("visible=true").first().waitFor();
}

/** Runs each step as a test, in a page of its own that is signed in to one node. */
export function consoleTests(config, steps) {
  return (t) =>
    withNode(config, async (node, scene) => {
      const browser = await launch();
      try {
        for (const step of steps)
          await t.test(step.name, async () => {
            const ui = await Console.open(browser, scene.node);
            await ui.signIn();
            await ui.says("Connected");
            try {
              await step(ui, scene.node, scene);
            } finally {
              await ui.page.close();
              assert.deepEqual(ui.faults, []);
            }
          });
      } finally {
        await browser.close();
      }
    })();
}
