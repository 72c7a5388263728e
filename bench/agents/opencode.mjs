// `opencode serve`: one server, with a folder and a session for each room.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { Gateway } from "../gateway.mjs";
import { inCheckout, newPort, requireOwnNetwork } from "../stage.mjs";
import { scratchEnvironment } from "./contender.mjs";

const program = inCheckout("build/data/roomhost/opencode/opencode");
const switchedOff = "AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD DEFAULT_PLUGINS PROJECT_CONFIG CLAUDE_CODE EXTERNAL_SKILLS";

/** @param {import("./model.mjs").Model} model */
const configFor = ({ url, id, key, contextWindow, maxTokens }) => ({
  model: `bench/${id}`,
  enabled_providers: ["bench"],
  provider: {
    bench: {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: url, apiKey: key },
      models: { [id]: { limit: { context: contextWindow, output: maxTokens } } },
    },
  },
  // The others do none of this work either.
  agent: { title: { disable: true } },
  formatter: false,
  lsp: false,
  share: "disabled",
  snapshot: false,
});

/**
 * In a new home OpenCode fetches its package for plugins, and would keep trying without a network.
 * No plugin is loaded, so it is enough that the package seems to be there.
 * @param {import("../stage.mjs").Stage} stage
 */
function spareItTheRegistry(stage) {
  const folder = "opencode/home/.config/opencode";
  stage.newFolder(`${folder}/node_modules`);
  const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
  fs.writeFileSync(stage.path(`${folder}/package-lock.json`), JSON.stringify(lock));
}

/** @type {import("./contender.mjs").Start} */
export async function startOpenCode(stage, model) {
  requireOwnNetwork("OpenCode");
  spareItTheRegistry(stage);
  const [port, password] = [newPort(), randomUUID()];
  const env = {
    ...scratchEnvironment(stage, "opencode"),
    ...Object.fromEntries(switchedOff.split(" ").map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    OPENCODE_PURE: "1",
    OPENCODE_SERVER_PASSWORD: password,
    OPENCODE_CONFIG_CONTENT: JSON.stringify(configFor(model)),
  };
  const child = await stage.serve(port, [
    ...["env", "-i", ...Object.entries(env).map(([name, value]) => `${name}=${value}`)],
    ...[program, "serve", "--hostname", "127.0.0.1", "--port", String(port)],
  ]);
  // It takes connections before it can answer them.
  while (child.exitCode === null && !fs.readFileSync(stage.logOf(port), "utf8").includes("listening"))
    await pause(10);

  const server = new Gateway(child, port, "");
  const headers = { Authorization: `Basic ${btoa(`opencode:${password}`)}`, "Content-Type": "application/json" };
  /** @param {string} room */
  const workspace = (room) => stage.newFolder(`opencode/workspaces/${room}`);
  /** @param {string} room @param {string} route @param {object} [body] */
  const post = async (room, route, body) => {
    const path = `${route}?directory=${encodeURIComponent(workspace(room))}`;
    return JSON.parse((await server.request("POST", { path, headers }, body)).text);
  };
  /** @type {Map<string, string>} */
  const sessions = new Map();
  return {
    async prompt(room, text) {
      if (!sessions.has(room)) sessions.set(room, (await post(room, "/session", {})).id);
      /** @type {{info: {error?: object}, parts: {type: string, text?: string}[]}} */
      const { info, parts } = await post(room, `/session/${sessions.get(room)}/message`, { parts: [{ type: "text", text }] });
      if (info.error) throw new Error(`a turn failed: ${JSON.stringify(info.error)}`);
      return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    },
    retire: (room) => post(room, "/instance/dispose"),
    workspace,
    settleSeconds: 6,
  };
}
