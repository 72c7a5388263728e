// More rooms than agents, with a stand-in agent whose turns last until a person answers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inCheckout } from "../commands/scene.mjs";
import { assertRefused, atOnce, withNode, withServer } from "./node.mjs";

const standIn = inCheckout("tests/node/crash/agent.mjs");
const agent = { command: ["node", standIn], baseUrl: "http://127.0.0.1/", model: "none", approval: { ask: ["f/echo"] } };

test(
  "Q2, Q3: rooms share one agent, and the wait shows and has a bound",
  withNode(withServer({ agent, node: { maxLiveAgents: 1 } }), async (node, scene) => {
    await node.logged(/maxLiveAgents is 1\b/);
    const events = await node.get("/v1/events");
    const [a, b] = [await node.room("a"), await node.room("b")];
    for (const prompt of ["CALL echo {}", "more"]) await node.post(`${a.path}/turns`, { prompt }, atOnce);
    await events.find({ type: "activity", room: "a", kind: "waiting" });
    await node.post(`${b.path}/turns`, { prompt: "hello" }, atOnce);

    await events.find({ type: "room.state", room: "b", state: "starting", waitingForAgent: true });
    await node.logged(/room=b .*state=starting waitingForAgent=true/);
    assert.equal((await node.get(b.path)).waitingForAgent, true);
    assert.equal((await node.get(`${b.path}/turns/1`)).status, "queued");
    for (const series of ["agent_slots", "agent_slots_used", "agent_slots_waiting"])
      assert.equal(await node.metric(`roomhost_${series}`), 1);
    const list = await scene.run("rooms", "list", "--url", node.url, "--state", scene.path("state"));
    assert.match(list.stdout, /^b +waiting/m);

    const hasty = await node.room("hasty", { limits: { agentWaitTimeoutMs: 1 } });
    assertRefused(await node.ask("POST", `${hasty.path}/start`), 429, "at_capacity", /maxLiveAgents is 1/);

    const { questions } = await node.get(`${a.path}/questions`);
    await node.post(`${a.path}/answers/${questions[0].id}`, { value: "Approve" });
    await events.find({ type: "turn.ended", room: "a", turn: 2 });
    const ended = events.events.filter(({ type }) => type === "turn.ended");
    assert.deepEqual(
      ended.map(({ room, status }) => `${room} ${status}`),
      ["a completed", "b completed", "a completed"],
    );
    assert((await node.metric("roomhost_agent_slot_wait_seconds_total")) > 0);
  }),
);

test(
  "Q2: auto follows the memory, and changes only with a restart",
  withNode({ node: { maxLiveAgents: "auto" } }, async (node) => {
    const agents = await node.metric("roomhost_agent_slots");
    assert(agents >= 1);
    await node.logged(new RegExp(`maxLiveAgents is ${agents}: auto, for \\d+ MiB of memory at 128 MiB each`));
    await node.reload({});
    await node.logged(/node\.maxLiveAgents.* change only with a restart/);
    assert.equal(await node.metric("roomhost_agent_slots"), agents);
  }),
);

test(
  "Q2: auto allows more memory for an agent that is not the fast form",
  withNode({ agent, node: { maxLiveAgents: "auto" } }, async (node) => {
    await node.logged(/maxLiveAgents is \d+: auto, .* at 256 MiB each/);
  }),
);
