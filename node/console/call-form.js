// A form that calls one tool, and shows what came of it.
/** @import { Room } from "./room.js" */
/** @import { Tool } from "./types.js" */
import { blockViews, jsonView } from "./content.js";
import { fill, form, h } from "./dom.js";
import { clipped, duration, indented } from "./format.js";
import { jsonControl, schemaFields } from "./schema-form.js";
import { ErrorBanner, badge, button, submitButton } from "./widgets.js";

/** @param {string} json @param {number} tookMs */
function resultOf(json, tookMs) {
  const { content, isError } = JSON.parse(json);
  const blocks = Array.isArray(content) ? content : [];
  const state = isError ? "error" : "ok";
  const element = h(
    "section",
    { class: "result", "aria-label": "Result" },
    h("header", {}, "Result", badge(state), h("small", {}, duration(tookMs))),
    ...blockViews(blocks),
    h("details", { open: blocks.length === 0 }, h("summary", {}, "As JSON"), jsonView(json)),
  );
  return { state, element };
}

export class CallForm {
  /** Of its last call. @type {string | undefined} */
  state;

  #room;
  #changed;
  #errorBanner;
  /** @type {import("./schema-form.js").Control} */
  #input;
  #calling = new AbortController();
  #outcome = h("div", { "aria-live": "polite" });
  #call = submitButton("Call");
  #cancel = button("Cancel call", () => {
    this.cancel();
    this.#call.focus();
  });
  #asJson = button("Edit as JSON", () => this.#editAsJson(), "plain");

  /** @param {Room} room @param {Tool} tool @param {() => void} changed */
  constructor(room, tool, changed) {
    this.tool = tool;
    this.#room = room;
    this.#changed = changed;
    this.#errorBanner = new ErrorBanner(room);
    this.#input = schemaFields(tool.inputSchema);
    this.#cancel.hidden = true;
    this.element = form(
      "stack",
      () => this.#submit(),
      h("h3", {}, tool.name),
      h("p", { class: "text description" }, clipped(tool.description)),
      this.#input.element,
      h("div", { class: "buttons" }, this.#call, this.#cancel, this.#asJson),
      this.#errorBanner.element,
      this.#outcome,
    );
  }

  cancel() {
    this.#calling.abort();
  }

  #editAsJson() {
    const raw = jsonControl(indented(this.#input.json() ?? "{}"), true);
    raw.element.ariaLabel = "Arguments";
    this.#input.element.replaceWith(raw.element);
    this.#input = raw;
    this.#asJson.remove();
    raw.element.focus();
  }

  async #submit() {
    this.#calling = new AbortController();
    fill(this.#outcome);
    this.#enter("running");
    const answered = await this.#errorBanner.watch(() => this.#room.api.hold(() => this.#run()));
    if (!answered) this.#enter(this.#calling.signal.aborted ? "cancelled" : "failed");
  }

  async #run() {
    const { api, path, signal } = this.#room;
    const began = performance.now();
    const json = await api.text("POST", `${path}/tools/${encodeURIComponent(this.tool.name)}`, {
      body: this.#input.json(),
      signal: AbortSignal.any([this.#calling.signal, signal]),
    });
    const { state, element } = resultOf(json, performance.now() - began);
    fill(this.#outcome, element);
    this.#outcome.scrollIntoView({ block: "nearest" });
    this.#enter(state);
  }

  /** @param {string} state */
  #enter(state) {
    this.state = state;
    this.#cancel.hidden = state !== "running";
    this.#call.ariaDisabled = String(state === "running");
    this.#changed();
  }
}
