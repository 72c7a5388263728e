// Memory that runs out, and memory that is given back.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { test } from "node:test";
import { assertRefused, eventually, textOf, withNode, withServer } from "./node.mjs";

const mib = 1 << 20;

function bytesOf(node, field) {
  const status = fs.readFileSync(`/proc/${node.pid}/status`, "utf8");
  return 1024 * new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(status)[1];
}

test(
  "the memory of uploads that were dropped among small requests is given back",
  withNode(withServer(), async (node) => {
    const { path } = await node.room("a");
    const say = (text) => node.post(`${path}/tools/f__say`, { text });
    // An allocator may treat large blocks differently once one has been freed.
    await node.post(`${path}/tools/f__echo`, '{"a":1}'.padEnd(15 * mib));
    const before = bytesOf(node, "RssAnon");
    const uploads = [];
    for (let i = 0; i < 14; i++) {
      const socket = await node.socket();
      socket.write(node.head(`POST ${path}/tools/f__say`, `Content-Length: ${15 * mib + 1}`));
      await new Promise((written) => socket.write(Buffer.alloc(15 * mib, " "), written));
      uploads.push(socket);
      await say("small");
      await node.room(`r${i}`);
    }
    assert(bytesOf(node, "RssAnon") > before + 150 * mib);
    for (const socket of uploads) socket.destroy();
    await eventually("memory to return", () => bytesOf(node, "RssAnon") < before + 8 * mib);
  }),
);

test(
  "a request or a result that gets no memory fails alone",
  withNode(withServer(), async (node) => {
    const { path } = await node.room("a");
    const say = (text) => node.ask("POST", `${path}/tools/f__say`, { body: { text } });
    await say("warm");
    const cap = (bytes) => execFileSync("prlimit", [`--pid=${node.pid}`, `--data=${bytes}:`]);
    cap(bytesOf(node, "VmData") + 8 * mib);
    const large = () => node.ask("POST", `${path}/tools/f__echo`, { body: "{}".padEnd(10 * mib) });
    const upload = await large();
    assertRefused(upload, 503, "unavailable", /no memory/);
    assert(upload.body.retryable);
    const result = await node.ask("POST", `${path}/tools/f__sized`, { body: { bytes: 11_000_000 } });
    assert(result.status >= 400, result.text.slice(0, 100));
    assert.equal(textOf((await say("still here")).body), "still here");
    assert.equal((await node.get(path)).generation, 1);
    cap("unlimited");
    assert.equal((await large()).status, 200);
  }),
);
