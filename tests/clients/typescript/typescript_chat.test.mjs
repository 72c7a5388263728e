// The transport under the AI SDK's own chat, which is all of useChat but React's state.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { Roomhost } from "@roomhost/client";
import { RoomhostChatTransport, approvalsAreAnswered } from "@roomhost/client/chat";
import { AbstractChat, lastAssistantMessageIsCompleteWithApprovalResponses, readUIMessageStream, validateUIMessages } from "ai";
import { withAgent, withNode } from "../../node/api/node.mjs";
import { inCheckout, until } from "../../node/commands/scene.mjs";
import { all, restart } from "./support.mjs";

const brief = (part) => [part.toolName ?? part.type, part.text ?? part.state].filter(Boolean).join(": ");

class Chat extends AbstractChat {
  constructor(room, { messages = [], cancelOnStop, ...init } = {}) {
    const state = {
      status: "ready",
      messages,
      pushMessage: (message) => (state.messages = [...state.messages, structuredClone(message)]),
      replaceMessage: (place, message) => (state.messages = state.messages.with(place, structuredClone(message))),
      snapshot: structuredClone,
    };
    const transport = new RoomhostChatTransport(room, { cancelOnStop });
    super({ state, transport, sendAutomaticallyWhen: approvalsAreAnswered, ...init });
    this.cancel = () => transport.cancel();
  }

  get parts() {
    return this.lastMessage?.role === "assistant" ? this.lastMessage.parts : [];
  }

  get outline() {
    return this.parts.map(brief);
  }

  get asking() {
    return this.parts.find((part) => part.state === "approval-requested");
  }

  #until(condition) {
    return until(
      () => `more than ${JSON.stringify(this.messages)}`,
      () => (assert.ifError(this.error), condition()),
    );
  }

  shows = (text) => this.#until(() => this.outline.some((part) => part.includes(text)));
  asks = () => this.#until(() => this.status === "ready" && this.asking);
  respond = (approved, reason) => this.addToolApprovalResponse({ id: this.asking.approval.id, approved, reason });

  async ends() {
    await this.#until(() => this.status === "ready" && this.lastMessage.metadata?.status);
    await validateUIMessages({ messages: this.messages });
  }
}

const bash = (command) => `bash ${JSON.stringify({ command })}`;

async function textReasoningAndToolsBecomeParts(room) {
  const chat = new Chat(room, { onToolCall: () => assert.fail("the room runs its tools") });
  const script = ["QUIET", "STREAM 3", "THINK let me see", "NOTE Looking.", 'CALL f_say {"text":"hi"}', 'CALL f_reject {"error":"{\\"code\\":1,\\"message\\":\\"out of stock\\"}"}', "SAY Done."];
  await chat.sendMessage({ text: script.join("\n") });
  await chat.ends();
  const steps = ["step-start", "reasoning: let me see", "text: Looking.", "f__say: output-available", "step-start", "f__reject: output-error", "step-start", "text: Done."];
  assert.deepEqual(chat.outline, steps);
  const [say, reject] = chat.parts.filter((part) => part.toolName);
  assert.deepEqual([say.input, say.output.content[0].text], [{ text: "hi" }, "hi"]);
  assert.match(reject.errorText, /out of stock/);
  assert(chat.parts.every((part) => part.state !== "streaming"));
  const { turn, status, usage } = await room.turn(1).outcome();
  assert.deepEqual(chat.lastMessage.metadata, { turn, status, usage });
}

async function approvalsAreAskedAndAnswered(room, scene) {
  const chat = new Chat(room, { sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses });
  await chat.sendMessage({ text: `CALL ${bash("touch yes")}\nCALL ${bash("touch no")}\nWAIT ${scene.path("end")}` });
  assert.deepEqual(chat.asking.input, { command: "touch yes" });
  await chat.respond(true);
  await chat.asks();
  const { id } = chat.asking.approval;
  await chat.respond(false, "not that one");
  await chat.shows("output-denied");
  const replay = await new RoomhostChatTransport(room).reconnectToStream({});
  fs.writeFileSync(scene.path("end"), "");
  await chat.ends();
  assert.deepEqual(chat.outline.filter((part) => part.startsWith("bash")), ["bash: output-available", "bash: output-denied"]);
  assert.match(chat.outline.at(-1), /Their reason: not that one/);
  assert.deepEqual([chat.messages.length, fs.readdirSync(scene.path("workspaces/a"))], [2, ["yes"]]);

  const replayed = (await all(readUIMessageStream({ stream: replay }))).at(-1).parts;
  assert.deepEqual(replayed.map(brief), chat.outline);
  assert.equal(replayed.find((part) => part.state === "output-denied").approval.id, id);
}

async function anApprovalDoesNotWaitForOtherTools(room, scene) {
  const chat = new Chat(room);
  await chat.sendMessage({ text: `QUIET\nCALL f_hold\nALSO f_echo {"n":2}\nALSO f_echo {"n":3}\nSAY all` });
  for (const approved of [true, false]) {
    await chat.asks();
    await chat.respond(approved);
  }
  await chat.shows("output-denied");
  await scene.node.post("/v1/rooms/a/tools/f__release");
  await chat.ends();
  const parts = ["f__echo: output-available", "f__echo: output-denied", "f__hold: output-available", "step-start", "step-start", "text: all"];
  assert.deepEqual(chat.outline.sort(), parts);
}

async function aNewMessageCancelsATurnThatAsks(room) {
  const chat = new Chat(room);
  await chat.sendMessage({ text: `CALL ${bash("touch never")}` });
  await chat.sendMessage({ text: "instead" });
  assert.equal(chat.outline.at(-1), "text: ECHO: instead");
  assert.equal((await room.turn(chat.messages[1].metadata.turn).status()).status, "cancelled");
}

async function aServersQuestionIsADataPart(room) {
  const chat = new Chat(room);
  void chat.sendMessage({ text: "CALL e_greet" });
  await chat.shows("data-question");
  const question = () => chat.parts.find((part) => part.type === "data-question").data;
  await room.answer(question().id, { value: { name: "Ada" } });
  await chat.ends();
  assert.deepEqual([question().outcome, chat.outline.at(-1)], ["answered", "text: RESULT: Hello, Ada"]);
}

async function cancelEndsTheMessage(room, scene) {
  const chat = new Chat(room);
  assert.equal(await chat.cancel(), false);
  void chat.sendMessage({ text: `SAY so far\nWAIT ${scene.path("never")}` });
  await chat.shows("so far");
  assert.equal(await chat.cancel(), true);
  await chat.ends();
  assert.deepEqual([chat.lastMessage.metadata.status, chat.parts.at(-1).state], ["cancelled", "done"]);
}

async function stopCancelsTheTurnIfAskedTo(room, scene) {
  for (const early of [false, true]) {
    const chat = new Chat(room, { cancelOnStop: true });
    const [{ turn: before }] = await all(room.turns());
    void chat.sendMessage({ text: `SAY so far\nWAIT ${scene.path("never")}` });
    await (early ? new Promise(setImmediate) : chat.shows("so far"));
    await chat.stop();
    for await (const item of room.follow())
      if (item.type === "turn.ended" && item.turn === before + 1) {
        assert.deepEqual([item.status, chat.status], ["cancelled", "ready"]);
        break;
      }
  }
}

async function failuresAreTheChatsError(room) {
  const chat = new Chat(room);
  await chat.sendMessage({ text: "FAIL 400" });
  const { error } = await room.turn(chat.lastMessage.metadata.turn).outcome();
  assert.deepEqual([chat.status, chat.error.message], ["error", error.detail]);
  await chat.sendMessage({ text: " " });
  assert.equal(chat.error.code, "invalid_request");
  const file = (url) => ({ text: "look", files: [{ type: "file", mediaType: "image/png", url }] });
  await chat.sendMessage(file("http://127.0.0.1/a.png"));
  assert.match(chat.error.message, /image in a data URL/);
  await chat.sendMessage(file("data:image/png;base64,AAAA"));
  const [queued] = await all(room.journal({ turn: chat.lastMessage.metadata.turn }));
  assert.deepEqual(queued.images, [{ mimeType: "image/png", size: 3 }]);
}

async function aRunningTurnIsRejoinedAndOutlivesAKill(room, scene) {
  const idle = new Chat(room);
  await idle.resumeStream();
  assert.deepEqual([idle.status, idle.messages], ["ready", []]);

  const first = new Chat(room);
  await first.sendMessage({ text: `QUIET\nNOTE Now.\nCALL ${bash("true")}\nSAY first\nWAIT ${scene.path("on")}\nSAY second` });
  const second = new Chat(room);
  await second.resumeStream();
  assert.deepEqual(second.outline, first.outline);
  await second.respond(true);
  await second.shows("first");
  await first.respond(false, "too late");
  await first.shows("first");
  await Promise.all([first.stop(), second.stop()]);

  // React's strict mode resumes twice.
  const chat = new Chat(room, { messages: first.messages, cancelOnStop: true });
  void chat.resumeStream();
  await until(() => "a stream", () => chat.status === "streaming");
  void chat.resumeStream();
  await chat.shows("first");
  await restart(scene, () => fs.writeFileSync(scene.path("on"), ""));
  await chat.ends();
  assert.deepEqual(chat.outline, ["step-start", "text: Now.", "bash: output-available", "step-start", "text: first\nsecond"]);
  assert.deepEqual([chat.messages.length, chat.lastMessage.metadata.status], [2, "completed"]);
}

const agent = { recovery: "resume", builtinTools: ["bash"], approval: { ask: ["bash", "f/echo"] } };

test("useChat", (t) =>
  withNode(withAgent(agent), async (node, scene) => {
    const asking = { command: "node", args: [inCheckout("tests/peers/sdk-server.mjs"), "--journal", scene.path("e")] };
    const { token } = await node.room("a", { mcpServers: { f: scene.faultServer("f"), e: asking } });
    const scoped = await node.post("/v1/rooms/a/tokens", { scopes: ["read", "prompt", "answer"] }, { token });
    const room = new Roomhost({ url: node.url, token: scoped.token, retryForMs: 120_000 }).room("a");
    for (const step of [
      textReasoningAndToolsBecomeParts,
      approvalsAreAskedAndAnswered,
      anApprovalDoesNotWaitForOtherTools,
      aNewMessageCancelsATurnThatAsks,
      aServersQuestionIsADataPart,
      cancelEndsTheMessage,
      stopCancelsTheTurnIfAskedTo,
      failuresAreTheChatsError,
      aRunningTurnIsRejoinedAndOutlivesAKill,
    ])
      await t.test(step.name, () => step(room, scene));
  })());
