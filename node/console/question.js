// A question of the agent or of a server, with the means to answer it.
/** @import { Room } from "./room.js" */
/** @import { Question } from "./types.js" */
import { argumentsView, revealed, toolName } from "./arguments.js";
import { form, h } from "./dom.js";
import { clipped, moment } from "./format.js";
import { schemaFields } from "./schema-form.js";
import { ErrorBanner, button, outsideLink, submitButton } from "./widgets.js";

/** @param {Question} question */
function inputFor({ schema, options }) {
  if (options) return undefined;
  if (schema && schema.type !== "string") return schemaFields(schema);
  const element = h("textarea", { rows: 1, "aria-label": "Your answer" });
  return { element, json: () => JSON.stringify(element.value) };
}

/**
 * An approval's title names its tool and repeats some arguments, which the card shows better. The rest may
 * be a warning, such as that the call may already have run.
 * @param {string} title @param {unknown} args
 */
function remarksIn(title, args) {
  const texts = Object.values(args ?? {}).filter((value) => typeof value === "string");
  const shown = new Set(texts.flatMap((text) => text.split("\n")));
  const lines = title.replace(/^Allow tool: .*(\n\{.*)?/, "").split("\n");
  const others = lines.filter((line) => !shown.has(line) && !shown.has(line.replace(/^\w+: /, "")));
  return revealed(others.join("\n").trim());
}

/** Nothing of a call is left out, however long it is: what runs is what was shown. @param {Question} question */
function subjectOf({ tool, server, title, url }) {
  const asker = server && !tool ? `The server ${server} asks` : "The agent asks";
  const words = tool ? remarksIn(title, tool.arguments) : title;
  return [
    h("h3", {}, asker, tool && " to run ", tool && h("code", {}, toolName(tool))),
    words && h("p", { class: "text" }, clipped(words)),
    tool && argumentsView(tool.arguments ?? {}, Infinity),
    url && h("p", {}, outsideLink(url)),
  ];
}

/** @param {Room} room @param {Question} question @param {(inTime: boolean) => void} answered */
export function questionCard(room, question, answered) {
  const errorBanner = new ErrorBanner(room);
  const reason = h("textarea", {
    rows: 1,
    "aria-label": "Reason",
    placeholder: "A reason, which the model reads (optional)",
  });
  /** @param {string} answer As members of a JSON object. */
  const send = async (answer) => {
    const why = reason.value.trim() && `,"reason":${JSON.stringify(reason.value.trim())}`;
    await errorBanner.watch(async () => answered(await room.answer(question.id, `{${answer}${why}}`)));
  };
  const input = inputFor(question);
  const choices = (question.options ?? []).map((value, i) =>
    button(value, () => send(`"value":${JSON.stringify(value)}`), i === 0 ? "primary" : undefined),
  );
  const card = form(
    "question",
    () => input && send(`"value":${input.json()}`),
    ...subjectOf(question),
    input?.element,
    question.tool && reason,
    errorBanner.element,
    h(
      "div",
      { class: "buttons" },
      ...choices,
      input && submitButton("Answer"),
      button("Dismiss", () => send('"cancelled":true'), "plain"),
      h("small", { class: "when" }, `Open until ${moment(Date.parse(question.expiresAt))}`),
    ),
  );
  card.ariaLabel = "Question";
  return card;
}
