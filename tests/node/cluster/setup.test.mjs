// Flags, TLS and authentication, and the way from one node to a cluster.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { test } from "node:test";
import { Scene, assertExit } from "../commands/scene.mjs";
import { RunningNode, assertRefused } from "../api/node.mjs";
import { Cluster, generationOf, ready } from "./cluster.mjs";
import { base64 } from "./etcd.mjs";

const serve = (scene, ...flags) => scene.run("serve", "--listen", "127.0.0.1:0", ...flags);

test(
  "bad flags are refused before anything is connected to",
  Scene.play(async (scene) => {
    scene.configure({});
    const etcd = ["--etcd", "http://127.0.0.1:1"];
    for (const [flags, line] of [
      [["--lease", "5"], /--lease requires --etcd/],
      [[...etcd, "--lease", "0"], /--lease/],
      [["--etcd", "127.0.0.1:1"], /--etcd takes URLs/],
      [["--etcd", "http://127.0.0.1:1,"], /--etcd takes URLs/],
      [["--etcd", "http://root:secret@127.0.0.1:1"], /^(?!.*secret).*no user or path/],
      [["--etcd", "http://etcd.invalid"], /unencrypted/],
      [[...etcd, "--advertise", "http://node.invalid"], /--advertise .* unencrypted/],
      [[...etcd, "--advertise", "https://0.0.0.0:1"], /nobody can connect/],
      [[...etcd, "--etcd-user", "u"], /ROOMHOST_ETCD_PASSWORD/],
      [[...etcd, "--peer-ca", "missing.pem"], /cannot read missing.pem/],
    ])
      assertExit(await serve(scene, ...flags), 2, line);
  }),
);

test(
  "rooms in a newer format are left untouched",
  Cluster.play(async ({ scene, etcd }) => {
    await etcd.ask("kv/put", { key: base64("/roomhost/format"), value: base64("2") });
    assertExit(await serve(scene, "--etcd", etcd.members[0].url), 1, /holds rooms in format .*2.* reads 1/);
    assert.equal((await etcd.under("/roomhost/")).length, 1);
  }),
);

/** An authority, and certificates that it signed. etcd's gateway takes none with a common name. */
function makeCertificates(scene) {
  const make = (name, ...more) => {
    const [cert, key] = [scene.path(`${name}.pem`), scene.path(`${name}.key`)];
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /O=${name}`;
    const args = [...request.split(" "), "-out", cert, "-keyout", key, ...more];
    execFileSync("openssl", args, { stdio: "pipe" });
    return { cert, key };
  };
  const ca = make("ca");
  const signed = (name, address = "127.0.0.1") =>
    make(name, "-CA", ca.cert, "-CAkey", ca.key, "-addext", `subjectAltName=IP:${address}`);
  const [etcd, client, node] = ["etcd", "client", "node"].map((name) => signed(name));
  return { ca: ca.cert, etcd, client, node, misnamed: signed("misnamed", "127.0.0.2") };
}

test(
  "etcd is reached with TLS, a certificate and a password, and other nodes with TLS and their key",
  Cluster.play(
    async (cluster) => {
      const { scene, etcd } = cluster;
      const { ca, client, node, misnamed } = etcd.tls;
      const perm = { permType: "READWRITE", key: base64("/roomhost/"), range_end: base64("/roomhost0") };
      await etcd.ask("auth/role/add", { name: "rooms" });
      await etcd.ask("auth/role/grant", { name: "rooms", perm });
      for (const name of ["root", "rooms"]) {
        await etcd.ask("auth/user/add", { name, password: `${name}-password` });
        await etcd.ask("auth/user/grant", { user: name, role: name });
      }
      await etcd.ask("auth/enable");

      const toEtcd = ["--etcd-ca", ca, "--etcd-cert", client.cert, "--etcd-key", client.key];
      const asUser = [...toEtcd, "--etcd-user", "rooms"];
      const url = ["--etcd", etcd.members[0].url];
      assertExit(await serve(scene, ...url, ...toEtcd), 2, /permission denied/);
      scene.env.ROOMHOST_ETCD_PASSWORD = "wrong";
      assertExit(await serve(scene, ...url, ...asUser), 2, /invalid user ID or password/);
      scene.env.ROOMHOST_ETCD_PASSWORD = "rooms-password";
      const distrustful = await cluster.add({ flags: asUser.slice(2) });
      await distrustful.logged(/cannot join .* certificate is not trusted/);
      await distrustful.stop();

      const options = ({ cert, key }) => ({
        flags: [...asUser, "--tls-cert", cert, "--tls-key", key, "--peer-ca", ca],
        ca: fs.readFileSync(ca),
      });
      const [owner] = await cluster.grow(1, options(node));
      const room = await owner.room("a");
      await generationOf(owner, room);
      const [entry] = await cluster.grow(1, options(node));
      assert.equal(await generationOf(entry, room), 1);
      const headers = { "roomhost-peer": "a guess", "roomhost-admin": "1" };
      assertRefused(await owner.ask("GET", room.path, { token: null, headers }), 421, "unavailable");
      const raised = { token: room.token, headers: { "roomhost-admin": "1" } };
      assertRefused(await entry.ask("GET", `${room.path}/spec`, raised), 403, "forbidden");

      // A new password ends the user's tokens.
      const root = await etcd.ask("auth/authenticate", { name: "root", password: "root-password" });
      etcd.token = root.token;
      await etcd.ask("auth/user/changepw", { name: "rooms", password: "rooms-password" });
      assert.equal(await generationOf(owner, await entry.room("b")), 1);

      // It has the least load, but its certificate is for another address.
      const impostor = await cluster.add(options(misnamed));
      await impostor.logged(/joined the cluster/);
      const third = await entry.room("c");
      await generationOf(entry, third);
      assert.notEqual(await cluster.ownerOf(third, entry), impostor);
      for (const { running } of cluster.nodes) assert(!running.stderr.includes("rooms-password"));
    },
    { etcd: (scene) => ({ tls: makeCertificates(scene) }) },
  ),
);

test(
  "one command copies a node's rooms, with their tokens, generations, turns and conversations",
  Cluster.play(
    async (cluster) => {
      const { scene, etcd } = cluster;
      const single = await RunningNode.start(scene);
      const [room, clash] = [await single.room("a"), await single.room("taken")];
      const turns = `${room.path}/turns`;
      const keyed = { headers: { "idempotency-key": "k" } };
      const first = await single.post(turns, { prompt: "first" }, keyed);
      const flags = ["--etcd", etcd.members[0].url, "--rooms-dir", scene.path("shared")];
      const migrate = (state = "state") => scene.run("migrate", "--state", scene.path(state), ...flags);
      assertExit(await migrate(), 1, /another node is using/);
      assertExit(await migrate("nowhere"), 2, /no node.db/);
      await single.stop();

      const node = await cluster.add();
      await ready(node);
      const theirs = await node.room("taken");
      const once = await migrate();
      assertExit(once, 1, /not copied.*: taken/);
      assert.equal(once.stdout, "copied a\n");
      await node.get(clash.path, theirs);
      await node.ok("DELETE", clash.path);
      const twice = await migrate();
      assert.deepEqual([twice.status, twice.stdout], [0, "already there a\ncopied taken\n"]);

      // Only a database would keep these.
      for (const detail of ["prompt", "queuedAt", "startedAt", "endedAt"]) delete first[detail];
      assert.deepEqual(await node.post(turns, { prompt: "first" }, { ...keyed, ...room }), first);
      const next = await node.post(turns, { prompt: "HISTORY" });
      assert.deepEqual([next.turn, next.text], [2, "HISTORY: first"]);
      assert.deepEqual(cluster.witness.generations.get("a"), [1, 2]);
    },
    { config: async (scene) => ({ agent: await scene.scriptedAgent() }) },
  ),
);
