// The client of servers/far-side.mjs. As a program it makes one measurement, and prints it.
import { once } from "node:events";
import { Agent, request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Figure } from "./figures.mjs";

/** @typedef {{url: string, key: string}} Access */

export const model = "bench";
const agent = new Agent({ keepAlive: true });

/**
 * Gives the reply, once its first byte can be read.
 * @param {Access} access
 * @param {string} body
 * @returns {Promise<import("node:http").IncomingMessage>}
 */
export async function ask({ url, key }, body) {
  const headers = { "x-api-key": key, "anthropic-version": "2023-06-01", "content-type": "application/json" };
  const [reply] = await once(request(`${url}/v1/messages`, { method: "POST", headers, agent }).end(body), "response");
  if (reply.statusCode !== 200) throw new Error(`${url} answered ${reply.statusCode}: ${await text(reply)}`);
  await once(reply, "readable");
  return reply;
}

/**
 * A conversation of about that size, in messages of 1 KiB.
 * @param {number} kibs
 * @param {string} word The far side never ends its reply to "endless".
 */
export function conversation(kibs, word = "briefly") {
  const content = [{ type: "text", text: `${word} `.repeat(120) }];
  const messages = Array.from({ length: kibs }, (_, at) => ({ role: (kibs - at) % 2 ? "user" : "assistant", content }));
  return JSON.stringify({ model, max_tokens: 1024, stream: true, messages });
}

const measurements = {
  /** The median, in milliseconds. @param {{access: Access, kibs: number, requests: number}} plan */
  async firstByte({ access, kibs, requests }) {
    const body = conversation(kibs);
    const times = new Figure();
    for (let left = requests; left > 0; --left) {
      const began = performance.now();
      const reply = await ask(access, body);
      times.add(performance.now() - began);
      if (!(await text(reply)).includes("message_stop")) throw new Error("a reply broke off");
    }
    return times.median;
  },

  /** In MiB a second. @param {{port: number, proxy?: string, mibs: number}} plan */
  async download({ port, proxy, mibs }) {
    let bytes = 0;
    // One large buffer, so that the client is not what holds the transfer up.
    const onread = { buffer: Buffer.alloc(1024 * 1024), callback: (/** @type {number} */ size) => Boolean((bytes += size)) };
    const began = performance.now();
    const socket = connect({ host: "127.0.0.1", port: proxy ? Number(new URL(proxy).port) : port, onread });
    if (proxy) socket.write(`CONNECT 127.0.0.1:${port} HTTP/1.1\r\n\r\n`);
    socket.write(`GET /${mibs} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n`);
    await once(socket, "end");
    if (Math.floor(bytes / 1024 / 1024) !== mibs) throw new Error(`${bytes} bytes came`);
    return (mibs / (performance.now() - began)) * 1000;
  },
};

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const name = /** @type {keyof measurements} */ (process.argv[2]);
  console.log(await measurements[name](JSON.parse(process.argv[3])));
}
