// Making a token that has only some of a room's rights.
/** @import { Api } from "./api.js" */
import { roomPath } from "./api.js";
import { h } from "./dom.js";
import { askToAct, showSecret } from "./room-dialogs.js";
import { ErrorBanner, labelled, submitButton } from "./widgets.js";

const scopes = {
  read: "Read its status, turns, journal and usage",
  prompt: "Prompt, steer and cancel",
  answer: "Answer questions and approve tools",
  tools: "Call its tools",
  files: "Read and write its files",
};

/** @param {Api} api @param {string} id */
export function askForScopedToken(api, id) {
  const boxes = Object.entries(scopes).map(([scope, meaning]) => {
    const box = h("input", { type: "checkbox", checked: scope === "read" });
    return { scope, box, element: h("label", { class: "choice" }, box, meaning) };
  });
  const minutes = h("input", { type: "number", min: 1, max: 7 * 24 * 60, value: "60", required: true });

  async function act() {
    const chosen = boxes.filter(({ box }) => box.checked).map(({ scope }) => scope);
    const body = { scopes: chosen, expiresInMs: minutes.valueAsNumber * 60_000 };
    const { token, expiresAt } = JSON.parse(await api.text("POST", `${roomPath(id)}/tokens`, { body }));
    showSecret(`A token for ${id}`, token, `It works until ${new Date(expiresAt).toLocaleString()}.`);
  }

  askToAct(
    `Grant access to ${id}`,
    { errorBanner: new ErrorBanner(), act, submit: submitButton("Make a token"), busy: "Making…", back: "Cancel" },
    ...boxes.map(({ element }) => element),
    labelled("Minutes until it expires", minutes),
  );
}
