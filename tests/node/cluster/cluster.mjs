// Several running nodes with their etcd, and the network between them.
import assert from "node:assert/strict";
import { Scene, until } from "../commands/scene.mjs";
import { RunningNode, eventually, textOf } from "../api/node.mjs";
import { Etcd } from "./etcd.mjs";
import { Postgres } from "./postgres.mjs";
import { Relay } from "./relay.mjs";
import { Witness } from "./witness.mjs";

/** For a node that a test makes lose it. The others get one that no test outlasts. */
export const shortLease = 3;

export class Cluster {
  nodes = [];
  #relays = [];

  /** Runs `body`, and then checks what the servers saw and that all stops cleanly. */
  static play(body, { config, etcd, database } = {}) {
    return Scene.play(async (scene) => {
      const cluster = Object.assign(new Cluster(), { scene, witness: await Witness.start(scene) });
      try {
        const resolver = { url: `${cluster.witness.url}/resolve` };
        scene.configure({ resolver, ...(await config?.(scene)) });
        cluster.etcd = await Etcd.start(scene, await etcd?.(scene));
        if (database) cluster.postgres = await Postgres.start(scene);
        await body(cluster);
        await Promise.all(cluster.running().map((node) => node.stop()));
        assert.deepEqual(cluster.witness.faults(), []);
        await cluster.etcd.kill(...cluster.etcd.members);
      } catch (failure) {
        for (const { url, running } of cluster.nodes)
          console.error(`${url}:\n${running.stderr.replace(/.*type=call.*\n/g, "").slice(-3000)}`);
        throw failure;
      } finally {
        await cluster.postgres?.stop();
        for (const relay of cluster.#relays) relay.close();
        for (const node of cluster.nodes) node.agent.destroy();
        cluster.witness.close();
      }
    });
  }

  running = () => this.nodes.filter((node) => node.running.status === undefined);

  async relayTo(port) {
    const relay = await Relay.to(port);
    this.#relays.push(relay);
    return relay;
  }

  /**
   * Starts a node, with an admin token of its own. If it is `relayed`, it reaches etcd through its
   * `etcdRelays`, and the other nodes reach it through its `peerRelay`. `database` is a URL, or null
   * for none; by default it is the cluster's, if that has one.
   */
  async add({ lease = 300, relayed, members = this.etcd.members, flags = [], ...more } = {}) {
    const { database = this.postgres?.url } = more;
    const etcdRelays = relayed && (await Promise.all(members.map((m) => this.relayTo(m.port))));
    const peerRelay = relayed && (await this.relayTo());
    const node = await RunningNode.start(this.scene, {
      ...more,
      state: `state-${this.nodes.length}`,
      flags: [
        ...["--etcd", (etcdRelays ?? members).map(({ url }) => url).join(), "--lease", `${lease}`],
        ...["--rooms-dir", this.scene.path("shared"), ...flags],
        ...(database ? ["--database", database] : []),
        ...(relayed ? ["--advertise", peerRelay.url] : []),
      ],
    });
    if (relayed) peerRelay.leadTo(Number(new URL(node.url).port));
    this.nodes.push(Object.assign(node, { etcdRelays, peerRelay, name: peerRelay?.url ?? node.url }));
    return node;
  }

  /** Starts nodes that are ready, and know each other. */
  async grow(count, options) {
    const added = [];
    for (let i = 0; i < count; i++) await ready(added[added.push(await this.add(options)) - 1]);
    for (const node of this.running()) await node.get("/v1/rooms?limit=1");
    return added;
  }

  async ownerOf({ path }, asked = this.running().at(-1)) {
    const { node } = await asked.get(path);
    return this.nodes.findLast(({ name }) => name === node);
  }

  /** Calls `h__hold`, and once the server has the call, gives `{call, answer}`. */
  async hold(ask) {
    const before = this.witness.held.length;
    const answer = ask();
    answer.catch(() => {});
    await until(
      () => "the server to get the call",
      () => this.witness.held.length > before,
    );
    return { call: this.witness.held[before], answer };
  }
}

const answersReadyz = (status) => (node) =>
  eventually(`/readyz to be ${status}`, async () => {
    assert.equal(node.running.status, undefined, node.running.stderr);
    return (await node.ask("GET", "/readyz")).status === status;
  });
export const ready = answersReadyz(200);
export const unready = answersReadyz(503);

export const signal = (node, name) => process.kill(node.pid, name);

export async function kill(node) {
  signal(node, "SIGKILL");
  await node.running.ended();
}

/** Calls a tool with the room's token, and gives the generation that its server belongs to. */
export async function generationOf(node, { path, token }, tool = "s__ok") {
  return Number(textOf(await node.post(`${path}/tools/${tool}`, {}, { token })));
}

export const toolCall = (id, name, args = {}, _meta = { progressToken: id }) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name, arguments: args, _meta },
});
