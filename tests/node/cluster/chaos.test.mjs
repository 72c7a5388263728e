// Three nodes and three members of etcd under load, while one thing after another goes wrong.
// `./dev cluster ROUNDS` runs more rounds than the one here.
import assert from "node:assert/strict";
import { randomInt, randomUUID } from "node:crypto";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { eventually } from "../api/node.mjs";
import { Cluster, generationOf, kill, ready, shortLease, signal } from "./cluster.mjs";

const rounds = Number(process.env.CLUSTER_ROUNDS ?? 1);
const options = { lease: shortLease, relayed: true };
const anyOf = (items) => items[randomInt(items.length)];

/** Clients that use any node, and remember only what was acknowledged. */
class Load {
  rooms = [];
  deleted = [];
  answered = 0;
  refused = 0;
  #stopped = false;

  constructor(cluster, busy) {
    Object.assign(this, { cluster, busy });
    const works = [...Array(6).fill(this.#call), this.#change, this.#change];
    this.done = Promise.all(works.map((work) => this.#repeat(work)));
    this.done.catch(() => (this.#stopped = true));
  }

  async #repeat(work) {
    // The pause leaves a small machine some time for the nodes.
    for (; !this.#stopped; await pause(25)) await work.call(this);
  }

  /** The body of a success. A failure must be one that the faults explain. */
  async #ask(method, path, body, token) {
    const node = anyOf(this.cluster.running());
    const answer = await node.ask(method, path, { body, token }).catch((error) => {
      if (!["ECONNRESET", "ECONNREFUSED", "EPIPE"].includes(error.code)) throw error;
    });
    if (answer?.status < 300) {
      this.answered++;
      return answer.body ?? {};
    }
    this.refused++;
    if (answer) assert.match(answer.body.code, /^(unavailable|generation_retired)$/, answer.text);
  }

  async #call() {
    const { path, token } = anyOf(this.busy);
    if (randomInt(40) === 0) return this.#ask("POST", `${path}/retire`);
    const [tool, tag] = [anyOf(["s__ok", "h__ok"]), randomUUID()];
    if ((await this.#ask("POST", `${path}/tools/${tool}`, { tag }, token)) && tool === "h__ok")
      assert(this.cluster.witness.tags.has(tag));
  }

  async #change() {
    const id = randomUUID();
    const path = `/v1/rooms/${id}`;
    const made = await this.#ask("PUT", path, { workspace: id });
    if (!made) return;
    if (randomInt(2)) this.rooms.push({ path, token: made.token });
    else if (await this.#ask("DELETE", path)) this.deleted.push(path);
  }

  stop() {
    this.#stopped = true;
    return this.done;
  }
}

/** Does `act` to a room's owner, and waits until the room has answered from somewhere else. */
async function oust(cluster, room, act) {
  let victim, before;
  await eventually("an owner", async () => {
    const { body } = await anyOf(cluster.running()).ask("POST", `${room.path}/start`);
    victim = cluster.running().find(({ name }) => name === body.node);
    before = body.generation;
    return victim;
  });
  await act(victim);
  const other = cluster.running().find((node) => node !== victim);
  await eventually("another owner", async () => {
    const { body } = await other.ask("POST", `${room.path}/start`);
    return body.generation > before && body.node !== victim.name;
  });
  return victim;
}

const faults = {
  async kill(cluster, room) {
    await oust(cluster, room, kill);
    await cluster.add(options);
  },
  async freeze(cluster, room) {
    signal(await oust(cluster, room, (node) => signal(node, "SIGSTOP")), "SIGCONT");
  },
  async cutOff(cluster, room) {
    const relays = ({ etcdRelays, peerRelay }) => [...etcdRelays, peerRelay];
    const victim = await oust(cluster, room, (node) => relays(node).map((relay) => relay.cut()));
    for (const relay of relays(victim)) relay.heal();
  },
  async stop(cluster, room) {
    await oust(cluster, room, (node) => node.stop());
    await cluster.add(options);
  },
  async restartEtcd({ etcd }) {
    await etcd.compact();
    for (const member of [await etcd.leader(), anyOf(etcd.members)]) {
      await etcd.kill(member);
      await etcd.leader();
      await etcd.restart(member);
    }
  },
};

test(
  "no room has two live generations, no call runs twice, and no acknowledged room is lost",
  Cluster.play(
    async (cluster) => {
      const [first] = await cluster.grow(3, options);
      const busy = [];
      for (let i = 0; i < 6; i++) busy.push(await first.room(`busy-${i}`));
      for (const id of ["busy-0", "busy-1"]) cluster.witness.stubborn.add(id);
      const load = new Load(cluster, busy);
      try {
        for (let round = 0; round < rounds; round++)
          for (const fault of Object.values(faults)) {
            await fault(cluster, anyOf(busy));
            for (const node of cluster.running()) await ready(node);
            assert.deepEqual(cluster.witness.faults(), [], fault.name);
          }
      } finally {
        for (const node of cluster.running()) signal(node, "SIGCONT");
        await load.stop();
      }

      // A node that has seen none of it has only etcd's word.
      const fresh = await cluster.add();
      await Promise.all(cluster.running().map((node) => node === fresh || node.stop()));
      await ready(fresh);
      for (const room of load.rooms) await fresh.get(room.path, room);
      for (const path of load.deleted) assert.equal((await fresh.ask("GET", path)).status, 404);
      cluster.witness.stubborn.clear();
      for (const room of busy) await generationOf(fresh, room);
      const generations = [...cluster.witness.generations.values()].flat().length;
      console.log(
        `${rounds * 5} faults, ${generations} generations, ${load.rooms.length} rooms kept, ` +
          `${load.answered} requests answered and ${load.refused} refused`,
      );
      assert(load.rooms.length > 0 && load.deleted.length > 0 && cluster.witness.tags.size > 1);
    },
    { etcd: () => ({ size: 3 }), config: () => ({ limits: { closeTimeoutMs: 1000 } }) },
  ),
);
