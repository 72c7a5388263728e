// Runs the ticket desk with all that it needs: a node, the scripted model and a sample repository.
// Run it with: ./dev tickets
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { startListener, withNode } from "../support/node.mjs";

/** @param {string} path */
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The node's config names the backend, so that needs its URL before either starts. */
async function freeUrl() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}

/** @param {string} folder */
function makeRepository(folder) {
  cpSync(here("stage/shop"), folder, { recursive: true });
  const author = ["-c", "user.name=Shop", "-c", "user.email=shop@example.com"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Price shipping"]])
    execFileSync("git", [...author, ...args], { cwd: folder, env: { PATH: process.env.PATH }, stdio: "pipe" });
  return folder;
}

const shared = {
  TICKETS_URL: await freeUrl(),
  WEBHOOK_SECRET: process.env.WEBHOOK_SECRET ?? `whsec_${randomBytes(32).toString("base64")}`,
};
const variables = { ...shared, SCRIPTED_MODEL_SCRIPTS: here("stage/scripts.mjs") };

await withNode(new URL("roomhost.json", import.meta.url), variables, async (node) => {
  const backend = await startListener([process.execPath, here("backend.mjs")], {
    ...shared,
    ROOMHOST_URL: node.url,
    ROOMHOST_TOKEN: node.token,
    REPOSITORY: makeRepository(join(node.folder, "../shop")),
    WORKSPACES: node.folder,
    REPORTS: join(node.folder, "../reports"),
  });
  backend.output.on("line", console.log);
  const ended = new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
  let restarts = Promise.resolve();
  const keys = createInterface(process.stdin).on("line", () => {
    restarts = restarts.then(node.killAndReplace).then(() => console.log("Another node has taken its place."));
  });
  console.log(`Open ${backend.url}\nEnter kills the node, and Ctrl-C ends the example.`);
  await ended;
  keys.close();
  await Promise.all([restarts, backend.stop()]);
});
