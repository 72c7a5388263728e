// A room with checkpoints and an agent that runs its prompts as shell scripts, and folders to compare.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { wholeJournal } from "../api/journal.mjs";
import { withNode } from "../api/node.mjs";
import { inCheckout } from "../commands/scene.mjs";

export const shellAgent = {
  command: ["node", inCheckout("tests/peers/shell-agent.mjs")],
  model: "shell",
  baseUrl: "http://127.0.0.1:9/v1",
};

/** A turn in which that agent answers those words. */
export const say = (node, room, words) => node.post(`${room.path}/turns`, { prompt: `printf '${words}'` });

export const withCheckpoints = (more) => ({ agent: shellAgent, checkpoints: true, ...more });

const gitEnv = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: "/dev/null",
  ...Object.fromEntries(["AUTHOR", "COMMITTER"].flatMap((who) => [[`GIT_${who}_NAME`, "test"], [`GIT_${who}_EMAIL`, "test@example.com"]])),
};

/** Runs a script in that folder, with a git that reads no config of this machine's. */
export const sh = (cwd, script, input) =>
  execFileSync("bash", ["--norc", "-ec", script], { cwd, env: gitEnv, input, encoding: "latin1", stdio: "pipe", maxBuffer: 2 ** 28 });

/** Each entry below a folder, by its path's bytes: a folder, a link's target, or a mode and the content. */
export function treeOf(folder, { skip = [".git"], mode = 0o777 } = {}, prefix = "") {
  const tree = {};
  for (const name of fs.readdirSync(Buffer.from(`${folder}/${prefix}`, "latin1"), "latin1").sort()) {
    if (skip.includes(name)) continue;
    const path = Buffer.from(`${folder}/${prefix}${name}`, "latin1");
    const status = fs.lstatSync(path);
    if (status.isDirectory()) Object.assign(tree, { [prefix + name]: "folder" }, treeOf(folder, { skip, mode }, `${prefix}${name}/`));
    else if (status.isSymbolicLink()) tree[prefix + name] = `link ${fs.readlinkSync(path, "latin1")}`;
    else tree[prefix + name] = status.isFile() ? `${(status.mode & mode).toString(8)} ${fs.readFileSync(path, "latin1")}` : "other";
  }
  return tree;
}

export const bytesIn = (folder) => Number(sh("/", `du -sb '${folder}'`).split("\t")[0]);

export class Room {
  /** `node` gives the one to ask, which may be another after a restart. */
  constructor(node, fields) {
    Object.assign(this, { node }, fields);
  }

  static async put(node, id, spec) {
    const room = new Room(() => node.scene.node, await node.room(id, spec));
    fs.mkdirSync(room.workspace, { recursive: true });
    return room;
  }

  ask = (method, rest, options) => this.node().ask(method, this.path + rest, options);
  get = (rest, options) => this.node().get(this.path + rest, options);
  post = (rest, body, options) => this.node().post(this.path + rest, body, options);
  journal = () => wholeJournal(this.node(), this.path);
  tree = (options) => treeOf(this.workspace, options);
  sh = (script) => sh(this.workspace, script);
  history = async () => JSON.parse(await this.turn("HISTORY"));

  async turn(prompt) {
    const { status, text, error } = await this.post("/turns", { prompt });
    assert.equal(status, "completed", JSON.stringify(error));
    return text;
  }

  /** The status and the headers, with `bytes`. */
  async fetch(rest, { token = this.node().token, headers, ...options } = {}) {
    const authorization = `Bearer ${token}`;
    const answer = await fetch(this.node().url + this.path + rest, { duplex: "half", ...options, headers: { authorization, ...headers } });
    const bytes = Buffer.from(await answer.arrayBuffer());
    const json = answer.headers.get("content-type")?.endsWith("json") && bytes.length > 0;
    return { status: answer.status, headers: Object.fromEntries(answer.headers), bytes, text: `${bytes}`, body: json && JSON.parse(bytes) };
  }

  put = (path, body, headers) => this.fetch(`/files/${path}`, { method: "PUT", body, headers });
  unpack = (path, body) => this.put(path, body, { "content-type": "application/x-tar" });
  patch = async (rest) => (await this.fetch(rest, { headers: { accept: "text/x-diff" } })).bytes;

  async fork(id, more) {
    const workspace = this.node().scene.path(`workspaces/${id}`);
    const answer = await this.ask("POST", "/fork", { body: { id, workspace, ...more } });
    assert.equal(answer.status, 201, answer.text);
    const { token, atTurn } = answer.body;
    return new Room(this.node, { workspace, token, atTurn, path: answer.headers.location });
  }
}

export const withRoom = (body, config) => withNode(withCheckpoints(config), async (node, scene) => body(await Room.put(node, "a"), node, scene));
