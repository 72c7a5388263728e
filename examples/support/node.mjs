// Runs `roomhost serve` for an example, with the scripted model, in a folder that is erased after.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/** @param {string} path */
const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Starts a program that prints its URL when it is ready. @param {string[]} argv @param {NodeJS.ProcessEnv} env */
export async function startListener([command, ...args], env) {
  const child = spawn(command, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const output = createInterface(child.stdout);
  const ready = once(output, "line");
  const [line] = await Promise.race([ready, exited]);
  const url = /http\S+/.exec(line)?.[0];
  if (!url) throw new Error(`${command} did not start`);
  const stop = (/** @type {NodeJS.Signals} */ signal = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  return { url, output, stop };
}

/** What the node answers when it refuses a request. */
export class Refusal extends Error {
  /** @param {{ code: string, detail: string }} problem */
  constructor({ code, detail }) {
    super(`${code}: ${detail}`);
  }
}

/**
 * @typedef {object} Node
 * @property {string} url
 * @property {string} token The admin's.
 * @property {string} folder A place for workspaces.
 * @property {(method: string, path: string, body?: object, headers?: object) => Promise<Response>} ask
 * @property {() => Promise<void>} killAndReplace Starts another on the same state folder and port.
 */

/**
 * @param {URL} config
 * @param {Record<string, string>} variables For the model and the config, beside MODEL_URL and WORKSPACES.
 * @param {(node: Node) => Promise<void>} body
 */
export async function withNode(config, variables, body) {
  const root = mkdtempSync(join(tmpdir(), "roomhost-example-"));
  const folder = join(root, "workspaces");
  const token = randomBytes(32).toString("hex");
  const env = {
    PATH: `${inCheckout("node_modules/.bin")}:${process.env.PATH}`,
    XDG_DATA_HOME: inCheckout("build/data"),
    ...variables,
  };
  const model = await startListener(["node", inCheckout("examples/demo/scripted-model.mjs")], env);
  const program = process.env.ROOMHOST ?? inCheckout("build/roomhost");
  const flags = ["--config", fileURLToPath(config), "--state", join(root, "state")];
  const startNode = (listen = "127.0.0.1:0") =>
    startListener(
      [program, "serve", "--listen", listen, "--log-level", "error", ...flags],
      { ...env, ROOMHOST_TOKEN: token, MODEL_URL: `${model.url}/v1`, WORKSPACES: folder },
    );
  /** @type {Awaited<ReturnType<typeof startNode>> | undefined} */
  let node;
  try {
    node = await startNode();
    const { url } = node;
    /** @type {Node["ask"]} */
    const ask = async (method, path, json, more) => {
      const headers = { authorization: `Bearer ${token}`, ...more };
      const response = await fetch(url + path, { method, headers, body: JSON.stringify(json) });
      if (!response.ok) throw new Refusal(await response.json());
      return response;
    };
    const killAndReplace = async () => {
      await node?.stop("SIGKILL");
      node = await startNode(new URL(url).host);
    };
    await body({ url, token, folder, ask, killAndReplace });
  } finally {
    const [status] = (await node?.stop()) ?? [];
    if (status !== 0) process.exitCode = 1;
    await model.stop();
    rmSync(root, { recursive: true });
  }
}
