// The console, on rooms with real OMP.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { withAgent } from "../node/node.mjs";
import { consoleTests } from "./browser.mjs";

/** A model whose answer the test writes, piece by piece. */
async function dictatedModel() {
  const server = createServer().listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  const asked = once(server, "request").then(([, response]) =>
    response.writeHead(200, { "content-type": "text/event-stream" }),
  );
  const send = async (choice) =>
    (await asked).write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
  return {
    baseUrl: `http://127.0.0.1:${server.address().port}/v1`,
    say: (content) => send({ delta: { role: "assistant", content } }),
    async end() {
      await send({ delta: {}, finish_reason: "stop" });
      (await asked).end("data: [DONE]\n\n");
    },
  };
}

async function anAnswerStreamsAsText(ui, node) {
  const model = await dictatedModel();
  const { path } = await node.room("stream", { agent: { baseUrl: model.baseUrl } });
  await ui.visit("stream");
  await ui.actor(/^agentscriptedstopped$/);
  await ui.page.keyboard.press("p");
  await ui.page.keyboard.type("Tell me\n");
  await model.say("First <b>half</b>, ");
  await ui.shows(ui.turn(1), /running.*Tell meFirst <b>half<\/b>,/);
  await ui.actor(/^agentscriptedthinking$/);
  await ui.listed(/^streamthinking$/);
  await model.say("then the rest.");
  await model.end();
  await ui.shows(ui.turn(1), /completed.*First <b>half<\/b>, then the rest\.$/);
  await ui.span(/Turn 1completed/);

  await ui.tab("Transcript");
  await ui.shows(ui.page.getByRole("tabpanel").getByRole("article"), /^user.*Tell me/s);
  await node.post(`${path}/retire`);
  await ui.page.reload();
  await ui.shows(ui.turn(1), /completedFirst <b>half<\/b>, then the rest\.$/);
}

async function questionsAreAnsweredAndATurnIsCancelled(ui, node, scene) {
  const agent = { approval: "always" };
  const { path } = await node.room("asks", { agent });
  const question = ui.page.getByRole("form", { name: "Question" });
  await ui.visit("asks");
  await ui.prompt('CALL f_say {"text":"allowed"}');
  await ui.listed(/^askswaiting$/);
  await ui.page.reload();
  await ui.click("Approve", question);
  await ui.shows(ui.turn(1), /completed.*mcp__f_say.*RESULT: allowed$/);

  await ui.prompt("CALL f_hold");
  await question.waitFor();
  const events = await node.get(`${path}/events`, { headers: { "last-event-id": "0" } });
  const { id } = await events.find({ type: "question", turn: 2 });
  events.response.destroy();
  await node.post(`${path}/answers/${id}`, { value: "Approve" });
  await question.waitFor({ state: "detached" });
  await ui.actor(/^callmcp__f_hold#\d+running$/);
  await ui.click("Cancel turn");
  await ui.span(/Turn 2cancelled/);

  // Only the turn's own client is shown this question.
  await node.room("asks", { agent, activity: { toolNames: false } });
  await ui.prompt('CALL f_say {"text":"refused"}');
  await ui.shows(question, /f_say.*Approve/s);
  await ui.click("Dismiss", question);
  await ui.shows(ui.turn(3), "completed");
  assert(!scene.saw("f", "tools/call").some((call) => call.includes("refused")));
}

async function aServersFormIsFilledIn(ui, node) {
  await node.room("form", { mcpServers: { e: { command: "mcp-server-everything" } } });
  await ui.visit("form");
  await ui.prompt("CALL e_trigger_elicitation_request");
  const question = ui.page.getByRole("form", { name: "Question" });
  await ui.shows(question, "The server e asks");
  await question.getByLabel("Your full, legal name").fill("Ada");
  await question.getByLabel("Boolean").selectOption("No");
  await question.getByLabel("favorite hero").selectOption("Wonder Woman");
  await question.getByLabel("types of fish").selectOption(["Tuna", "Trout"]);
  await ui.click("Answer", question);
  await ui.shows(ui.turn(1), "completed");
  const { text } = await node.get("/v1/rooms/form/turns/1");
  const { content } = JSON.parse(text.slice(text.indexOf("{")));
  assert.deepEqual(content, {
    name: "Ada",
    check: false,
    firstLine: "It was a dark and stormy night.",
    integer: 42,
    number: 3.14,
    untitledSingleSelectEnum: "Monica",
    untitledMultipleSelectEnum: ["Guitar"],
    titledSingleSelectEnum: "hero-3",
    titledMultipleSelectEnum: ["fish-1", "fish-3"],
    legacyTitledEnum: "pet-1",
  });
}

test(
  "the console runs turns",
  consoleTests(withAgent(), [
    anAnswerStreamsAsText,
    questionsAreAnsweredAndATurnIsCancelled,
    aServersFormIsFilledIn,
  ]),
);
