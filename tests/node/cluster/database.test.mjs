// `--database`: what is refused, how turns are brought over, and a database that fails.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { Scene, assertExit } from "../commands/scene.mjs";
import { RunningNode, asStream, assertRefused, atOnce, eventually } from "../api/node.mjs";
import { Cluster, generationOf, kill, ready } from "./cluster.mjs";
import { base64 } from "./etcd.mjs";
import { assertSound } from "../api/journal.mjs";
import { entriesOf, recorded } from "./journal.mjs";
import { Postgres } from "./postgres.mjs";

const serve = (scene, ...flags) => scene.run("serve", "--listen", "127.0.0.1:0", ...flags);
const withAgent = (agent) => ({
  database: true,
  config: async (scene) => ({ agent: await scene.scriptedAgent(agent) }),
});
const keyed = (key) => ({ headers: { "idempotency-key": key } });

test(
  "a database's URL is refused if it holds a password or could go unencrypted",
  Scene.play(async (scene) => {
    scene.configure({});
    const etcd = ["--etcd", "http://127.0.0.1:1"];
    assertExit(await serve(scene, "--database", Postgres.urlAt(1)), 2, /--database requires --etcd/);
    for (const [url, line] of [
      ["postgresql://u:secret@127.0.0.1:1/d", /no password.*PGPASSWORD/],
      ["postgresql://127.0.0.1:1/d?password=secret", /no password/],
      ["host=127.0.0.1 port=1 sslpassword=secret", /no password/],
      ["postgresql://u:secret/more@127.0.0.1:1/d", /takes a URL/],
      ["mysql://u:secret@127.0.0.1:1/d", /takes a URL/],
      ["postgresql://database.invalid/d", /unencrypted/],
    ])
      for (const command of [["serve", "--listen", "127.0.0.1:0"], ["migrate"]]) {
        const refused = await scene.run(...command, ...etcd, "--database", url);
        assertExit(refused, 2, line);
        assert.doesNotMatch(refused.stderr, /secret/);
      }
    assertExit(await scene.run("migrate", ...etcd), 2, /--rooms-dir is required/);
  }),
);

test(
  "without a database the journal and resuming are refused, and the flag is named",
  Cluster.play(async (cluster) => {
    const [node] = await cluster.grow(1);
    const { path, workspace } = await node.room("a");
    for (const options of [{}, asStream])
      assertRefused(await node.ask("GET", `${path}/journal`, options), 400, "invalid_request", /--database/);
    const body = { workspace, agent: await cluster.scene.scriptedAgent({ recovery: "resume" }) };
    assertRefused(await node.ask("PUT", path, { body }), 400, "invalid_config", /--database/);
    assert.deepEqual(await node.get(`${path}/questions`), { questions: [] });
  }),
);

test(
  "nodes must agree about the database, which serves one cluster and keeps its password",
  Cluster.play(
    async (cluster) => {
      const { scene, etcd, postgres } = cluster;
      const flags = ["--etcd", etcd.members[0].url];
      scene.env.PGPASSWORD = "wrong-password";
      const unknown = await cluster.add();
      await unknown.logged(/cannot join the cluster yet: .*password authentication failed/);
      await unknown.stop();
      scene.env.PGPASSWORD = "database-password";

      const [node] = await cluster.grow(1);
      await node.post(`${(await node.room("a")).path}/start`);
      assert.doesNotMatch(fs.readFileSync(scene.path("resolver.env"), "utf8"), /PGPASSWORD/);
      assertExit(await serve(scene, ...flags), 1, /keeps its turns in PostgreSQL: give the same --database/);
      const second = await Postgres.start(scene, "second");
      try {
        assertExit(await serve(scene, ...flags, "--database", second.url), 1, /in another database/);
      } finally {
        await second.stop();
      }

      await node.stop();
      await etcd.ask("kv/deleterange", { key: base64("/roomhost/"), range_end: base64("/roomhost0") });
      assertExit(await serve(scene, ...flags, "--database", postgres.url), 1, /another cluster/);
      for (const { running } of cluster.nodes) assert.doesNotMatch(running.stderr, /\w-password/);
    },
    {
      database: true,
      config: (scene) => ({
        resolver: { command: ["sh", "-c", `env >${scene.path("resolver.env")}; echo '{"mcpServers":{}}'`] },
      }),
    },
  ),
);

test(
  "a cluster's turns are brought over from etcd, and no node starts on the database before that",
  Cluster.play(async (cluster) => {
    const { scene, etcd, postgres } = cluster;
    const [old] = await cluster.grow(1, { database: null });
    const room = await old.room("a");
    await old.room("unused");
    const turns = `${room.path}/turns`;
    const first = await old.post(turns, { prompt: "first" }, keyed("k"));
    const flags = ["--etcd", etcd.members[0].url, "--database", postgres.url];
    assertExit(await scene.run("migrate", ...flags), 1, /stop every node/);
    await old.stop();
    assertExit(await serve(scene, ...flags), 1, /keeps its turns in etcd.*roomhost migrate/);

    const kept = await etcd.under("/roomhost/v1/history/");
    const once = await scene.run("migrate", ...flags);
    assert.deepEqual([once.status, once.stdout], [0, "copied the turns of a\ncopied the turns of unused\n"]);
    assert.deepEqual(await etcd.under("/roomhost/v1/history/"), kept);
    const [node, other] = await cluster.grow(2);
    assert.deepEqual(await node.post(turns, { prompt: "first" }, keyed("k")), first);
    assert.equal((await node.post(turns, { prompt: "HISTORY" })).text, "HISTORY: first");
    const twice = await scene.run("migrate", ...flags);
    assert.deepEqual([twice.status, twice.stdout], [0, ""]);
    assert.deepEqual((await other.get(turns)).turns.map(({ turn }) => turn), [2, 1]);

    // Reading takes no owner, and starts nothing.
    await node.post(`${room.path}/retire`);
    const owners = () => etcd.under("/roomhost/v1/live/owners/");
    await eventually("the room to be free", async () => (await owners()).length === 0);
    const head = () => etcd.ask("kv/range", { key: base64("/roomhost/v1/live/head") });
    const before = (await head()).kvs;
    for (const each of [node, other]) assert.equal((await entriesOf(each, room))[0].prompt, "HISTORY");
    assert.deepEqual((await head()).kvs, before);
    assert.deepEqual(cluster.witness.generations.get("a"), [1, 2]);
  }, withAgent()),
);

test(
  "J6: a node's journal is brought over with its open turns, which the cluster finishes",
  Cluster.play(async (cluster) => {
    const { scene, etcd, postgres } = cluster;
    const single = await RunningNode.start(scene);
    const room = await single.room("a");
    const turns = `${room.path}/turns`;
    const asked = { prompt: "first", metadata: { by: "é" } };
    const first = await single.post(turns, asked, keyed("k"));
    await cluster.hold(() => single.post(turns, { prompt: "CALL h_hold" }, atOnce));
    await single.post(turns, { prompt: "queued" }, atOnce);
    const entries = await entriesOf(single, room);
    await kill(single);
    single.agent.destroy();
    await eventually("its server to die", () => !cluster.witness.lives("a"));

    const from = ["--state", scene.path("state"), "--rooms-dir", scene.path("shared")];
    const migrate = () => scene.run("migrate", ...from, "--etcd", etcd.members[0].url, "--database", postgres.url);
    assert.equal((await migrate()).stdout, "copied a\n");
    const node = await cluster.add();
    await ready(node);
    assert.equal((await recorded(node, room, { type: "turn.ended", turn: 3 })).text, "ECHO: queued");
    assert.equal((await migrate()).stdout, "already there a\n");
    const after = await entriesOf(node, room);
    assert.deepEqual(after.slice(0, entries.length), entries);
    assertSound(after);
    assert.deepEqual(await node.post(turns, asked, keyed("k")), first);
    assert.equal(cluster.witness.held.length, 1);
  }, withAgent({ recovery: "resume" })),
);

test(
  "J1: a commit whose answer is lost doubles nothing, and a database that hangs gives errors",
  Cluster.play(async (cluster) => {
    const relay = await cluster.relayTo(cluster.postgres.port);
    const [node] = await cluster.grow(1, { database: Postgres.urlAt(new URL(relay.url).port) });
    const room = await node.room("a");
    const turns = `${room.path}/turns`;
    // A prompt is first sent to number its turn, and next in an entry. Each goes with its commit.
    const losses = ['"the prompt"', '"turn.queued"', '"turn.ended"'];
    relay.losesAnswerTo = (sent) => losses.length > 0 && sent.includes(losses[0]) && losses.shift();
    assert.equal((await node.post(turns, { prompt: "the prompt" })).turn, 1);
    assert.deepEqual([losses, (await node.get(turns)).turns.length], [[], 1]);

    // Neither try is answered, so the turn is refused. It is taken back before anything else.
    losses.push('"in doubt"', '"in doubt"');
    const doubted = await node.ask("POST", turns, { body: { prompt: "in doubt" }, ...keyed("k") });
    assertRefused(doubted, 500, "storage_failed", /may have been accepted/);
    const again = await node.post(turns, { prompt: "in doubt" }, keyed("k"));
    assert.deepEqual([again.turn, again.text], [2, "ECHO: in doubt"]);
    assertSound(await entriesOf(node, room));

    relay.cut();
    assertRefused(await node.ask("GET", `${room.path}/journal`), 500, "storage_failed", /database/);
    assert.equal(await generationOf(node, room), 1, "direct calls need no database");
    await node.stop();
  }, withAgent()),
);
