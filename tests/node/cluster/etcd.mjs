// A real etcd on loopback, with its data in the scene's folder.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { createServer } from "node:net";
import { json } from "node:stream/consumers";
import { eventually } from "../api/node.mjs";

export const base64 = (text) => Buffer.from(text).toString("base64");
const plain = (text = "") => Buffer.from(text, "base64").toString();

/** Below the range that outgoing connections take, so it is still free when a member restarts. */
export async function freePort() {
  const probe = createServer().listen(randomInt(10_000, 32_000), "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch {
    return freePort();
  }
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

export class Etcd {
  members = [];

  /** With `tls`, it shows the certificate `etcd` and wants one from its clients. `more` are flags. */
  static async start(scene, { size = 1, tls, more } = {}) {
    const etcd = Object.assign(new Etcd(), { scene, tls, more });
    for (let i = 0; i < size; i++) {
      const port = await freePort();
      const url = `${tls ? "https" : "http"}://127.0.0.1:${port}`;
      const peer = `http://127.0.0.1:${await freePort()}`;
      etcd.members.push({ name: `etcd-${i}`, port, url, peer });
    }
    await etcd.restart(...etcd.members);
    return etcd;
  }

  async restart(...members) {
    for (const member of members) {
      const flags = {
        name: member.name,
        "data-dir": this.scene.path(member.name),
        "listen-client-urls": member.url,
        "advertise-client-urls": member.url,
        "listen-peer-urls": member.peer,
        "initial-advertise-peer-urls": member.peer,
        "initial-cluster": this.members.map(({ name, peer }) => `${name}=${peer}`).join(),
        "heartbeat-interval": 50,
        "election-timeout": 500,
        "bcrypt-cost": 4,
        ...this.more,
        ...(this.tls && {
          "cert-file": this.tls.etcd.cert,
          "key-file": this.tls.etcd.key,
          "trusted-ca-file": this.tls.ca,
          "client-cert-auth": true,
        }),
      };
      const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
      member.running = this.scene.spawn("etcd", args);
    }
    for (const member of members)
      await eventually(`${member.name} to answer`, async () => {
        assert.equal(member.running.status, undefined, member.running.stderr);
        // A refusal for want of a user is an answer too.
        const answer = await this.#post(member, "kv/range", { key: base64("-") }).catch(() => ({}));
        return answer.header || answer.code === 3;
      });
  }

  async kill(...members) {
    for (const { running } of members) running.child.kill("SIGKILL");
    for (const { running } of members) await running.ended();
  }

  async #post(member, path, body) {
    const [ca, cert, key] = this.tls
      ? [this.tls.ca, this.tls.client.cert, this.tls.client.key].map((f) => fs.readFileSync(f))
      : [];
    const options = { method: "POST", agent: false, ca, cert, key };
    const request = (this.tls ? https : http).request(`${member.url}/v3/${path}`, options);
    if (this.token) request.setHeader("authorization", this.token);
    const [response] = await once(request.end(JSON.stringify(body)), "response");
    return json(response);
  }

  async ask(path, body = {}) {
    const member = this.members.find(({ running }) => running.status === undefined);
    const answer = await this.#post(member, path, body);
    assert(!answer.error, `${path}: ${answer.error}`);
    return answer;
  }

  /** Every entry whose key starts with that folder. */
  async under(folder) {
    const range = { key: base64(folder), range_end: base64(folder.replace(/\/$/, "0")) };
    const { kvs = [] } = await this.ask("kv/range", range);
    return kvs.map(({ key, value, lease }) => ({ key: plain(key), value: plain(value), lease }));
  }

  async compact() {
    const { header } = await this.ask("kv/put", { key: base64("/compacted") });
    await this.ask("kv/compaction", { revision: header.revision, physical: true });
  }

  /** Writes until it has reached its quota, and refuses. */
  async fill() {
    const filler = { key: base64("/filler"), value: base64("x".repeat(100_000)) };
    let answer;
    do answer = await this.#post(this.members[0], "kv/put", filler);
    while (!answer.error);
    assert.match(answer.error, /database space exceeded/);
  }

  /** The steps that docs/cluster.md gives. */
  async makeSpace() {
    const { header } = await this.ask("maintenance/status");
    await this.ask("kv/compaction", { revision: header.revision, physical: true });
    await this.ask("maintenance/defragment");
    for (const alarm of (await this.ask("maintenance/alarm", { action: "GET" })).alarms)
      await this.ask("maintenance/alarm", { ...alarm, action: "DEACTIVATE" });
  }

  async leader() {
    let found;
    await eventually("a leader", async () => {
      for (const member of this.members) {
        const status = await this.#post(member, "maintenance/status", {}).catch(() => ({}));
        if (status.leader && status.leader === status.header.member_id) found = member;
      }
      return found;
    });
    return found;
  }
}
