// A running gateway, and its MCP sessions.
import { Agent, request } from "node:http";
import { runPlan } from "./stage.mjs";
import { Usage } from "./usage.mjs";

/** @typedef {{path: string, headers: Record<string, string>}} Session */

const revision = "2025-11-25";
const agent = new Agent({ keepAlive: true, timeout: 2000 });

export class Gateway {
  /** @type {Session[]} */
  sessions = [];

  /**
   * @param {import("./stage.mjs").Child} child
   * @param {number} port
   * @param {string} tool What it calls the echo server's tool.
   */
  constructor(child, port, tool) {
    this.child = child;
    this.port = port;
    this.tool = tool;
    this.usage = new Usage(child.pid);
  }

  /**
   * Fails unless the status is 2xx.
   * @param {string} method
   * @param {Session} target
   * @param {object} [body]
   * @returns {Promise<{headers: import("node:http").IncomingHttpHeaders, text: string}>}
   */
  request(method, { path, headers }, body) {
    const options = { host: "127.0.0.1", port: this.port, method, path, headers, agent };
    return new Promise((resolve, reject) => {
      const sent = request(options, (response) => {
        let text = "";
        response.setEncoding("utf8").on("data", (piece) => (text += piece));
        response.on("error", reject).on("end", () => {
          if (Number(response.statusCode) < 300) resolve({ headers: response.headers, text });
          else reject(new Error(`${method} ${path} got ${response.statusCode}: ${text}`));
        });
      });
      sent.on("error", reject).end(body && JSON.stringify(body));
    });
  }

  /**
   * @param {string} path
   * @param {Record<string, string>} [credentials]
   */
  async openSession(path, credentials = {}) {
    /** @type {Record<string, string>} */
    const headers = {
      ...credentials,
      "Content-Type": "application/json",
      Accept: "application/json, text/event-stream",
    };
    const session = { path, headers };
    const clientInfo = { name: "bench", version: "1" };
    const params = { protocolVersion: revision, capabilities: {}, clientInfo };
    const opened = await this.send(session, { id: 1, method: "initialize", params });
    // The floor has no sessions, and is sent as many bytes all the same.
    headers["Mcp-Session-Id"] = String(opened.headers["mcp-session-id"] ?? "0".repeat(68));
    headers["MCP-Protocol-Version"] = revision;
    await this.send(session, { method: "notifications/initialized" });
    this.sessions.push(session);
    return session;
  }

  /**
   * @param {Session} session
   * @param {object} message
   */
  send(session, message) {
    return this.request("POST", session, { jsonrpc: "2.0", ...message });
  }

  /**
   * Adds the gateway's CPU time for each call to what `work` measured.
   * @param {() => Promise<import("./stage.mjs").Measurement>} work
   */
  async metered(work) {
    const before = this.usage.cpuSeconds();
    const measured = await work();
    return { ...measured, cpuUs: ((this.usage.cpuSeconds() - before) * 1e6) / measured.calls };
  }

  /**
   * Has the load generator call the echo tool, in these sessions in turn.
   * @param {import("./stage.mjs").Plan} plan
   */
  load(plan, sessions = this.sessions) {
    const { port, tool } = this;
    return this.metered(() => runPlan("bench-load", { ...plan, port, tool, sessions }));
  }
}
