// A running `roomhost serve`, and a client for it that hides nothing of HTTP.
import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { connect } from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import { urlToHttpOptions } from "node:url";
import { Scene, program, until } from "../commands/scene.mjs";
import { assertAnswer, assertEntry, assertEvent, assertSignal } from "./description.mjs";

export function assertRefused(answer, status, code, detail = /./) {
  assert.deepEqual([answer.status, answer.body?.code], [status, code], answer.text);
  assert.match(answer.body.detail, detail);
}

/** Like `until`, for a condition that has to ask. */
export async function eventually(what, condition) {
  for (const deadline = Date.now() + 120_000; !(await condition()); await pause(20))
    if (Date.now() > deadline) assert.fail(`gave up waiting for ${what}`);
}

/** A response of server-sent events. Each is its data, with its id in `ids`. */
class Stream {
  events = [];
  ids = [];
  closed = false;

  constructor(response) {
    this.response = response;
    let unread = "";
    response.on("error", () => {}).on("close", () => (this.closed = true));
    response.on("data", (text) => {
      const frames = (unread + text).split("\n\n");
      unread = frames.pop();
      for (const frame of frames.filter((each) => !each.startsWith(":"))) {
        const event = JSON.parse(/^data: (.*)/m.exec(frame)[1]);
        if (event.seq) assertEntry(event);
        else if (response.req.path.includes("/journal")) {
          const type = /^event: (.*)/m.exec(frame)[1];
          assertSignal[type](event);
          event.type = type;
        } else if (!event.jsonrpc) assertEvent(event);
        this.events.push(event);
        this.ids.push(Number(/^id: (.*)/m.exec(frame)?.[1]));
      }
    });
  }

  /** Waits for the first event that has those members. */
  async find(wanted) {
    const look = () =>
      this.events.find((event) => Object.entries(wanted).every(([k, v]) => event[k] === v));
    await until(() => `${JSON.stringify(wanted)} in ${JSON.stringify(this.events)}`, look);
    return look();
  }

  async ended() {
    await until(
      () => "the stream to end",
      () => this.closed,
    );
    return this.events;
  }
}

export class RunningNode {
  /** `wrapper` is a command that runs the program. */
  static launch(scene, { flags = [], wrapper = [], listen = "127.0.0.1:0", state = "state" } = {}) {
    const serve = [program, "serve", "--listen", listen, "--state", scene.path(state), ...flags];
    const [command, ...args] = [...wrapper, ...serve];
    return scene.spawn(command, args);
  }

  static async start(scene, options = {}) {
    const running = RunningNode.launch(scene, options);
    await until(
      () => `the node to listen: ${running.stderr}`,
      () => running.stdout.includes("\n") || running.status !== undefined,
    );
    const [, url] = /^listening on (\S+)\n$/.exec(running.stdout) ?? assert.fail(running.stderr);
    const token =
      options.token ??
      scene.env.ROOMHOST_TOKEN ??
      fs.readFileSync(scene.path(`${options.state ?? "state"}/token`), "utf8").trim();
    const node = Object.assign(new RunningNode(), { scene, running, url, token, options });
    node.transport = url.startsWith("https") ? https : http;
    node.agent = new node.transport.Agent({ keepAlive: true, ca: options.ca });
    scene.node = node;
    return node;
  }

  get pid() {
    return this.options.pidOf?.(this.running.child.pid) ?? this.running.child.pid;
  }

  /** Gives `{status, headers}` with `text` and `body`, or with `stream`. */
  async ask(method, path, { body, token = this.token, headers = {}, signal } = {}) {
    const authorization = token === null ? {} : { authorization: `Bearer ${token}` };
    const options = { method, path, signal, headers: { ...authorization, ...headers } };
    const { hostname, port } = urlToHttpOptions(new URL(this.url));
    const request = this.transport.request({ hostname, port, ...options, agent: this.agent });
    request.on("error", () => {}).end(typeof body === "object" ? JSON.stringify(body) : body);
    const [response] = await once(request, "response");
    const answer = { status: response.statusCode, headers: response.headers };
    response.setEncoding("utf8");
    if (answer.headers["content-type"] === "text/event-stream") {
      answer.stream = new Stream(response);
    } else {
      answer.text = "";
      for await (const piece of response) answer.text += piece;
      if (answer.headers["content-type"]?.endsWith("json")) answer.body = JSON.parse(answer.text);
    }
    if (method !== "OPTIONS") assertAnswer(method, path, answer, body);
    return answer;
  }

  /** The body, or the stream, of an answer that must be a success. */
  async ok(method, path, body, options) {
    const answer = await this.ask(method, path, { body, ...options });
    assert(answer.status < 300, `${method} ${path}: ${answer.text}\n${this.running.stderr}`);
    return answer.stream ?? answer.body ?? answer.text;
  }

  get = (path, options) => this.ok("GET", path, undefined, options);
  post = (path, body, options) => this.ok("POST", path, body, options);

  /** Makes a room with a workspace of its own, and gives its path and its token. */
  async room(id, spec = {}) {
    const workspace = this.scene.path(`workspaces/${id}`);
    const path = `/v1/rooms/${id}`;
    const { token } = await this.ok("PUT", path, { workspace, ...spec });
    return { path, token, workspace };
  }

  /** A socket of its own, whose `received` grows. */
  async socket() {
    const socket = connect(new URL(this.url).port, "127.0.0.1").on("error", () => {});
    socket.received = "";
    socket.setEncoding("latin1").on("data", (text) => (socket.received += text));
    socket.shows = (pattern) =>
      until(
        () => `${pattern} in ${socket.received}`,
        () => pattern.test(socket.received),
      );
    socket.ended = () =>
      until(
        () => "the socket to close",
        () => socket.destroyed,
      );
    await once(socket, "connect");
    return socket;
  }

  /** The head of a request with the admin's token. */
  head(line, ...headers) {
    const usual = ["Host: localhost", `Authorization: Bearer ${this.token}`];
    return [`${line} HTTP/1.1`, ...usual, ...headers, "", ""].join("\r\n");
  }

  async metric(series) {
    const lines = (await this.get("/metrics")).split("\n");
    return Number(lines.find((line) => line.startsWith(`${series} `))?.slice(series.length) ?? 0);
  }

  logged(pattern) {
    return until(
      () => `${pattern} in:\n${this.running.stderr}`,
      () => pattern.test(this.running.stderr),
    );
  }

  async reload(config) {
    const reloads = () => this.running.stderr.split(/config reloaded|kept the old config/).length;
    const before = reloads();
    if (config) this.scene.configure(config);
    process.kill(this.pid, "SIGHUP");
    await until(
      () => "a reload",
      () => reloads() > before,
    );
  }

  async stop() {
    if (this.running.status === undefined) process.kill(this.pid, "SIGTERM");
    const { status, stderr } = await this.running.ended();
    this.agent.destroy();
    assert.equal(status, 0, stderr);
  }

  /** Kills it, and waits until all that it started has gone too. */
  async kill() {
    process.kill(this.pid, "SIGKILL");
    await this.running.ended();
    this.agent.destroy();
    await until(
      () => `these to die: ${this.scene.processes()}`,
      () => this.scene.processes().length === 0,
    );
  }
}

/**
 * Runs `body` with a node. `config` may be a function of the scene. The scene's last node must then
 * stop cleanly, and leave no process.
 */
export function withNode(config, body, options) {
  return Scene.play(async (scene) => {
    scene.configure(typeof config === "function" ? await config(scene) : config);
    await body(await RunningNode.start(scene, options), scene);
    await scene.node.stop();
  });
}

/** A config whose rooms have the fault server as `f`. */
export const withServer = (more) => (scene) => ({
  mcpServers: { f: scene.faultServer("f") },
  ...more,
});

/** The same, with real OMP on the scripted model. */
export const withAgent = (agent, more) => async (scene) => ({
  ...withServer(more)(scene),
  agent: await scene.scriptedAgent(agent),
});

export const textOf = (result) => result.content[0].text;
export const asStream = { headers: { accept: "text/event-stream" } };
export const atOnce = { headers: { prefer: "respond-async" } };
