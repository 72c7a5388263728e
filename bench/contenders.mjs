// Starts roomhost, the floor and the peers, each in front of the echo server.
import { once } from "node:events";
import * as fs from "node:fs";
import { connect } from "node:net";
import { onCore } from "./cores.mjs";
import { Gateway } from "./gateway.mjs";
import { built, inCheckout, newPort, requireOwnNetwork } from "./stage.mjs";

/** @typedef {import("./stage.mjs").Stage} Stage */

const adminToken = "bench-admin";
const echo = [process.execPath, inCheckout("bench/servers/echo-stdio.mjs")];

/** @param {string} token */
const bearer = (token) => ({ Authorization: `Bearer ${token}` });

/**
 * The part of a room's spec that gives it the echo server.
 * @param {number} [tools]
 * @param {number} [core]
 */
export function withEcho(tools = 1, core = undefined) {
  const [command, ...args] = onCore(core, [...echo, String(tools)]);
  return { mcpServers: { echo: { command, args } } };
}

/** `roomhost serve`, with its defaults but for `config`. It logs each call to a file. */
export class RoomhostNode extends Gateway {
  workspaces = "";

  /** `roomhost rooms` for this node, as a shell takes it. */
  get command() {
    return `ROOMHOST_TOKEN=${adminToken} '${built("roomhost")}' rooms --url http://127.0.0.1:${this.port}`;
  }

  /**
   * @param {Stage} stage
   * @param {{flags?: string[], env?: Record<string, string>, under?: string[]}} more
   */
  static async start(stage, config = {}, state = `state-${newPort()}`, more = {}) {
    const port = newPort();
    const file = stage.path(`${state}.json`);
    fs.writeFileSync(file, JSON.stringify(config));
    const flags = ["--config", file, "--state", stage.path(state), "--listen", `127.0.0.1:${port}`];
    const program = [...(more.under ?? []), built("roomhost")];
    const child = await stage.serve(port, [...program, "serve", ...flags, ...(more.flags ?? [])], {
      ...more.env,
      ROOMHOST_TOKEN: adminToken,
    });
    const node = new RoomhostNode(child, port, "echo__echo");
    node.workspaces = stage.path(`workspaces-of-${state}`);
    return node;
  }

  /**
   * @param {string} method
   * @param {string} route What follows `/v1/rooms/`.
   * @param {object} [body]
   */
  async admin(method, route, body) {
    const target = { path: `/v1/rooms/${route}`, headers: bearer(adminToken) };
    return JSON.parse((await this.request(method, target, body)).text);
  }

  async metrics() {
    return (await this.request("GET", { path: "/metrics", headers: bearer(adminToken) })).text;
  }

  /**
   * Opens a stream of events on a socket that drops what it reads, but counts the bytes.
   * @param {string} path
   * @param {string[]} headers
   */
  async follow(path, ...headers) {
    const socket = connect(this.port, "127.0.0.1");
    const head = [`GET ${path} HTTP/1.1`, "Host: localhost", `Authorization: Bearer ${adminToken}`];
    socket.write([...head, ...headers, "", ""].join("\r\n"));
    const [first] = await once(socket, "data");
    if (!first.includes("HTTP/1.1 200")) throw new Error(`GET ${path} got ${first}`);
    return socket.resume();
  }

  /**
   * @param {string} id
   * @param {object} spec
   * @returns {Promise<string>} The room's token.
   */
  async putRoom(id, spec) {
    return (await this.admin("PUT", id, { workspace: `${this.workspaces}/${id}`, ...spec })).token;
  }

  /**
   * Makes a room, starts it, and opens a session with the room's own token.
   * @param {string} id
   * @param {object} spec
   */
  async openRoom(id, spec = withEcho()) {
    const token = await this.putRoom(id, spec);
    await this.admin("POST", `${id}/start`);
    return this.openSession(`/v1/rooms/${id}/mcp`, bearer(token));
  }
}

/**
 * @param {Stage} stage
 * @param {(port: string) => string[]} commandLine
 */
async function startRelay(stage, commandLine) {
  const port = newPort();
  const gateway = new Gateway(await stage.serve(port, commandLine(String(port))), port, "echo");
  await gateway.openSession("/mcp", bearer("0".repeat(68)));
  return gateway;
}

/** @param {string} name */
function peer(name) {
  if (parseInt(process.versions.node) < 20) throw new Error(`${name} needs Node 20 or later`);
  requireOwnNetwork(name);
  return [process.execPath, inCheckout(`node_modules/.bin/${name}`)];
}

/** @type {Record<string, (stage: Stage) => Promise<Gateway>>} */
export const contenders = {
  async roomhost(stage) {
    const node = await RoomhostNode.start(stage);
    await node.openRoom("bench");
    return node;
  },
  floor: (stage) => startRelay(stage, (port) => [built("bench-floor"), port, ...echo]),
  supergateway: (stage) =>
    startRelay(stage, (port) => [
      ...peer("supergateway"),
      ...["--stdio", echo.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ")],
      ...["--outputTransport", "streamableHttp", "--stateful", "--port", port],
      ...["--logLevel", "none"],
    ]),
  "mcp-proxy": (stage) =>
    startRelay(stage, (port) => [
      ...peer("mcp-proxy"),
      ...["--host", "127.0.0.1", "--port", port, "--server", "stream", "--", ...echo],
    ]),
};
