// Tokens that open only some of one room, for a while.
import assert from "node:assert/strict";
import { test } from "node:test";
import { operations } from "./description.mjs";
import { sdkClient } from "./mcp.mjs";
import { RunningNode, asStream, assertRefused, withNode, withServer } from "./node.mjs";

const opened = {
  read: ["GET ", "GET /turns", "GET /turns/{n}", "GET /journal", "GET /questions", "GET /events", "GET /usage"],
  prompt: ["POST /turns", "POST /turns/{n}/steer", "POST /turns/{n}/cancel", "POST /cancel"],
  answer: ["POST /answers/{question}"],
  tools: ["GET /tools", "POST /tools/{name}", "POST /mcp", "GET /mcp", "DELETE /mcp"],
  files: [
    ...["GET /files", "PUT /files", "GET /files/{path}", "PUT /files/{path}", "DELETE /files/{path}"],
    ...["GET /diff", "GET /turns/{n}/diff"],
  ],
};
const allScopes = Object.keys(opened);

const grant = async (node, room, scopes, { expiresInMs, token } = {}) =>
  (await node.post(`${room.path}/tokens`, { scopes, expiresInMs }, { token })).token;

test(
  "I1: on every route a scope opens what it should, of its own room, and the document says so",
  withNode({}, async (node) => {
    const mine = await node.room("my_room.1", { files: true });
    await node.room("theirs", { files: true });
    for (const scopes of [...allScopes.map((scope) => [scope]), allScopes]) {
      const token = await grant(node, mine, scopes, { token: mine.token });
      for (const { method, path, security, "x-scope": stated } of operations) {
        if (security.length === 0) continue;
        const ask = async (room, options = { token }, query = "") => {
          const target = path.replace("{id}", room).replace(/{\w+}/, "1") + query;
          const { status, text, stream } = await node.ask(method, target, options);
          stream?.response.destroy();
          return { status, text };
        };
        const name = `${method} ${path.replace("/v1/rooms/{id}", "")}`;
        const scope = allScopes.find((each) => opened[each].includes(name));
        assert.equal(stated, scope, name);
        const { status } = await ask("my_room.1");
        assert.notEqual(status, 401, name);
        assert.equal(status !== 403, scopes.includes(scope), `${scopes} on ${name}: ${status}`);
        const theirs = await ask("theirs");
        assert.equal(theirs.status, 403, name);
        assert.deepEqual(await ask("nobodys"), theirs);
        const byQuery = await ask("my_room.1", { token: null }, `?access_token=${token}`);
        assert.equal(byQuery.status, String(scopes) === "read" ? status : 401, name);
      }
    }
  }),
);

test(
  "I1: a token that was changed in any place is not known",
  withNode({}, async (node) => {
    const room = await node.room("a");
    await node.room("b");
    const token = await grant(node, room, ["read"]);
    const others = [token.replace("_a_", "_b_"), token.replace("rhs_", "rhs_0"), `${token}0`, "rhs_", "rhs____"];
    for (let i = 0; i < token.length; i++)
      others.push(token.slice(0, i), token.slice(0, i) + (token[i] === "1" ? "3" : "1") + token.slice(i + 1));
    for (const other of others) assertRefused(await node.ask("GET", room.path, { token: other }), 401, "unauthorized");
    await node.get(room.path, { token });
  }),
);

test(
  "I1: a token has no more than its maker has now",
  withNode({}, async (node) => {
    const room = await node.room("a", { files: true });
    const fromRoom = await grant(node, room, ["files"], { token: room.token });
    await node.ok("PUT", `${room.path}/files/x`, "x", { token: fromRoom });
    await node.room("a");
    assertRefused(await node.ask("GET", `${room.path}/files`, { token: fromRoom }), 403, "forbidden", /"files": true/);
    const again = { body: { scopes: ["read", "files"] }, token: room.token };
    assertRefused(await node.ask("POST", `${room.path}/tokens`, again), 403, "forbidden", /"files": true/);
    await node.get(`${room.path}/files`, { token: await grant(node, room, ["files"]) });
  }),
);

test(
  "I1: a token and its streams end at its expiry, with its room's token, and with its room",
  withNode({}, async (node) => {
    const ends = [
      [2000, () => {}, /expired/],
      [60_000, (room) => node.post(`${room.path}/token`), /valid token/],
      [60_000, (room) => node.ok("DELETE", room.path).then(() => node.room("a")), /valid token/],
    ];
    const room = await node.room("a");
    for (const [expiresInMs, end, detail] of ends) {
      const token = await grant(node, room, ["read"], { expiresInMs });
      const streams = await Promise.all([
        node.get(`${room.path}/events`, { token }),
        node.get(`${room.path}/journal?access_token=${token}`, { token: null, ...asStream }),
      ]);
      await end(room);
      for (const stream of streams) await stream.ended();
      assertRefused(await node.ask("GET", room.path, { token }), 401, "unauthorized", detail);
    }
  }),
);

test(
  "I1: only a token that reads may come in the query, and no log or answer has it",
  withNode(
    {},
    async (node) => {
      const room = await node.room("a");
      const token = await grant(node, room, ["read"]);
      const ask = (target, header = null) => node.ask("GET", room.path + target, { token: header });
      const plain = await ask(`?access_token=${token}`);
      assert.deepEqual([plain.status, plain.headers["roomhost-ignored"]], [200, undefined]);
      for (const other of [room.token, node.token]) assertRefused(await ask(`?access_token=${other}`), 401, "unauthorized");
      assertRefused(await ask(`?access_token=${token}`, "wrong"), 401, "unauthorized");
      assert.equal((await ask(`?access_token=${token}`, room.token)).headers["roomhost-ignored"], "query.access_token");
      const mistakes = ["/journal?limit=0&", "/journal?x=1&", "/none?", "/spec?", "?x=1&"];
      const answers = await Promise.all(mistakes.map((start) => ask(`${start}access_token=${token}`)));
      await node.logged(/ignored query\.x/);
      const said = JSON.stringify(answers) + node.running.stderr + (await node.get("/metrics"));
      assert(!said.includes(token.slice(-64)));
    },
    { flags: ["--log-level", "debug"] },
  ),
);

test(
  "a token serves an MCP client, and outlives a restart but not the admin's token",
  withNode(withServer(), async (node, scene) => {
    const room = await node.room("a");
    const token = await grant(node, room, ["tools", "read"]);
    await node.kill();
    node = await RunningNode.start(scene);
    const client = await sdkClient(node, { path: room.path, token });
    const echoed = await client.callTool({ name: "f__echo", arguments: { text: "hi" } });
    assert.deepEqual(echoed.structuredContent, { text: "hi" });
    await client.close();
    await node.stop();
    scene.env.ROOMHOST_TOKEN = "another";
    node = await RunningNode.start(scene);
    assertRefused(await node.ask("GET", room.path, { token }), 401, "unauthorized");
  }),
);

test(
  "a request for a token is checked, and its life is an hour unless it says",
  withNode({}, async (node) => {
    const { path } = await node.room("a");
    const ask = (body) => node.ask("POST", `${path}/tokens`, { body });
    for (const scopes of [undefined, [], "read", ["read", "admin"], [1], ["READ"]])
      assertRefused(await ask({ scopes }), 400, "invalid_request", /scopes .* read, prompt, answer, tools, files/);
    for (const expiresInMs of [0, -1, 1.5, "1", 604_800_001, 1e30])
      assertRefused(await ask({ scopes: ["read"], expiresInMs }), 400, "invalid_request", /from 1 to 604800000/);
    assertRefused(await ask({ scopes: ["read"], expiresIn: 1 }), 400, "invalid_request", /expiresIn/);
    const before = Date.now();
    const { status, body } = await ask({ scopes: ["read"] });
    const made = Date.parse(body.expiresAt) - 3_600_000;
    assert(status === 201 && before <= made && made <= Date.now());
  }),
);
