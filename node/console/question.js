// A question of the agent or of a server, with the means to answer it.
/** @import { Room } from "./room.js" */
/** @import { Question } from "./types.js" */
import { form, h } from "./dom.js";
import { clipped } from "./format.js";
import { schemaFields } from "./schema-form.js";
import { ErrorBanner, button, outsideLink, submitButton } from "./widgets.js";

/** @param {Question} question */
function inputFor({ schema, options }) {
  if (options) return undefined;
  if (schema && schema.type !== "string") return schemaFields(schema);
  const element = h("textarea", { rows: 1, "aria-label": "Your answer" });
  return { element, json: () => JSON.stringify(element.value) };
}

/** @param {Room} room @param {Question} question @param {(inTime: boolean) => void} answered */
export function questionCard(room, question, answered) {
  const errorBanner = new ErrorBanner(room);
  /** @param {string} body */
  const send = async (body) =>
    void (await errorBanner.watch(async () => answered(await room.answer(question.id, body))));
  const input = inputFor(question);
  const choices = (question.options ?? []).map((value, i) =>
    button(value, () => send(JSON.stringify({ value })), i === 0 ? "primary" : undefined),
  );
  const card = form(
    "question",
    () => input && send(`{"value":${input.json()}}`),
    h("h3", {}, question.server ? `The server ${question.server} asks` : "The agent asks"),
    h("p", { class: "text" }, clipped(question.title)),
    question.url && h("p", {}, outsideLink(question.url)),
    input?.element,
    errorBanner.element,
    h(
      "div",
      { class: "buttons" },
      ...choices,
      input && submitButton("Answer"),
      button("Dismiss", () => send('{"cancelled":true}'), "plain"),
    ),
  );
  card.ariaLabel = "Question";
  return card;
}
