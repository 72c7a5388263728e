// Bare OMP as npm installs it: a process for each room, driven over its RPC.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { omp, requireOwnNetwork } from "../stage.mjs";
import { scratchEnvironment } from "./contender.mjs";
import { modelsFile, settings } from "./omp-settings.mjs";

/** @typedef {Awaited<ReturnType<typeof launch>>} Agent */

/** @param {string} room */
const workspaceOf = (room) => `omp/${room}/workspace`;

/**
 * @param {import("../stage.mjs").Stage} stage
 * @param {import("./model.mjs").Model} model
 * @param {string} room
 */
async function launch(stage, model, room) {
  const folder = stage.newFolder(`omp/${room}`);
  const agentFolder = stage.newFolder(`omp/${room}/agent`);
  // JSON is YAML too.
  fs.writeFileSync(`${folder}/settings.yml`, JSON.stringify(settings));
  fs.writeFileSync(`${agentFolder}/models.yml`, JSON.stringify(modelsFile(model)));
  const [command, ...args] = [
    ...omp,
    ...["--mode", "rpc", "--model", `bench/${model.id}`, "--config", `${folder}/settings.yml`],
    ...["--session-dir", `${folder}/sessions`],
    ...(fs.existsSync(`${folder}/sessions`) ? ["--continue"] : []),
    ...["--no-extensions", "--no-skills", "--no-rules", "--no-lsp"],
  ];
  const child = spawn(command, args, {
    cwd: stage.newFolder(workspaceOf(room)),
    env: { ...scratchEnvironment(stage, `omp/${room}`), PI_CODING_AGENT_DIR: agentFolder },
  });
  const errors = text(child.stderr);
  // The end of its output tells of an early exit.
  child.stdin.on("error", () => {});
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  await stage.adopt(child);
  return { child, lines, errors };
}

/** @param {Agent} agent @param {string} message */
async function runTurn({ child, lines, errors }, message) {
  child.stdin.write(`${JSON.stringify({ type: "prompt", message })}\n`);
  let answer = "";
  for (let line; !(line = await lines.next()).done; ) {
    const frame = JSON.parse(line.value);
    if (frame.type === "response" && !frame.success) throw new Error(`OMP refused: ${frame.error}`);
    if (frame.type === "message_end" && frame.message.role === "assistant")
      answer = frame.message.content.map((/** @type {{text?: string}} */ part) => part.text ?? "").join("");
    if (frame.type === "agent_end" && frame.isTerminal !== false) return answer;
  }
  throw new Error(`OMP ended during a turn: ${await errors}`);
}

/** @type {import("./contender.mjs").Start} */
export async function startOmp(stage, model) {
  requireOwnNetwork("OMP");
  /** @type {Map<string, Agent>} */
  const agents = new Map();
  /** @param {string} room */
  const running = (room) => {
    const agent = agents.get(room);
    return agent?.child.exitCode === null && agent.child.signalCode === null ? agent : undefined;
  };
  return {
    async prompt(room, prompt) {
      const agent = running(room) ?? (await launch(stage, model, room));
      agents.set(room, agent);
      return runTurn(agent, prompt);
    },
    async retire(room) {
      const agent = running(room);
      if (!agent) throw new Error(`the OMP of ${room} has ended by itself`);
      agent.child.stdin.end();
      await once(agent.child, "exit");
    },
    workspace: (room) => stage.path(workspaceOf(room)),
    settleSeconds: 2,
    isLive: async (room) => running(room) !== undefined,
  };
}
