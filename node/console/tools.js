// The room's tools, and a form to call one.
/** @import { Room } from "./room.js" */
/** @import { Status, Tool } from "./types.js" */
import { blockView, jsonView } from "./content.js";
import { fill, form, h, sync } from "./dom.js";
import { clipped, duration, indented } from "./format.js";
import { jsonControl, schemaFields } from "./schema-form.js";
import { Complaint, badge, button, emptyState, submitButton } from "./widgets.js";

const mostBlocks = 100;

/** @param {string} json @param {number} tookMs */
function resultView(json, tookMs) {
  const { content, isError } = JSON.parse(json);
  const blocks = Array.isArray(content) ? content.slice(0, mostBlocks) : [];
  return h(
    "section",
    { class: "result", "aria-label": "Result" },
    h("header", {}, "Result", badge(isError ? "error" : "ok"), h("small", {}, duration(tookMs))),
    ...blocks.map(blockView),
    h("details", { open: blocks.length === 0 }, h("summary", {}, "As JSON"), jsonView(json)),
  );
}

/** @param {Room} room @param {Tool} tool */
function callForm(room, tool) {
  const complaint = new Complaint();
  /** @type {import("./schema-form.js").Control} */
  let input = schemaFields(tool.inputSchema);
  let calling = new AbortController();
  const outcome = h("div", { "aria-live": "polite" });
  const call = submitButton("Call");
  const cancel = button("Cancel call", () => {
    calling.abort();
    call.focus();
  });
  cancel.hidden = true;
  const asJson = button("Edit as JSON", editAsJson, "plain");

  function editAsJson() {
    const raw = jsonControl(indented(input.json() ?? "{}"), true);
    raw.element.ariaLabel = "Arguments";
    input.element.replaceWith(raw.element);
    input = raw;
    asJson.remove();
    raw.element.focus();
  }

  async function submit() {
    calling = new AbortController();
    cancel.hidden = false;
    fill(outcome);
    const began = performance.now();
    await complaint.watch(async () => {
      const response = await room.api.send(
        "POST",
        `${room.path}/tools/${encodeURIComponent(tool.name)}`,
        { body: input.json(), signal: AbortSignal.any([calling.signal, room.signal]) },
      );
      fill(outcome, resultView(await response.text(), performance.now() - began));
      outcome.scrollIntoView({ block: "nearest" });
    });
    cancel.hidden = true;
  }

  return form(
    "stack",
    submit,
    h("h3", {}, tool.name),
    h("p", { class: "text description" }, clipped(tool.description)),
    input.element,
    h("div", { class: "buttons" }, call, cancel, asJson),
    complaint.element,
    outcome,
  );
}

export class Tools {
  #room;
  #complaint = new Complaint();
  /** @type {Tool[]} */
  #tools = [];
  #edition = -1;
  #choice = h("select", { size: 2, "aria-label": "Tool", onchange: () => this.#drawForm() });
  #form = h("div", { class: "scroll" });
  #browser = h("div", { class: "tools", hidden: true }, this.#choice, this.#form);
  #asleep = emptyState(
    "A room has tools only while it runs",
    button("Start it and list them", () => this.#load()),
  );
  #none = emptyState("This room has no tools");
  element = h("div", {}, this.#complaint.element, this.#browser, this.#asleep, this.#none);

  /** @param {Room} room */
  constructor(room) {
    this.#room = room;
  }

  /** Listing the tools would start an idle room, so that waits to be asked for. @param {Status} status */
  draw({ state }) {
    if (state === "live" && this.#edition !== this.#room.toolsEdition && !this.#closing())
      this.#load();
    this.#asleep.hidden = state === "live" || this.#tools.length > 0;
    this.#none.hidden = state !== "live" || this.#tools.length > 0;
  }

  /** The events are ahead of the status. */
  #closing() {
    const life = this.#room.history.spans.findLast((span) => span.kind === "generation");
    return life !== undefined && life.state !== "live";
  }

  async #load() {
    const { api, path, signal, toolsEdition } = this.#room;
    this.#edition = toolsEdition;
    await this.#complaint.watch(async () => {
      this.#tools = (await api.get(`${path}/tools`, signal)).tools;
    });
    sync(this.#choice, this.#tools, ({ name }) => h("option", {}, name), ({ name }) => name);
    if (this.#choice.selectedIndex < 0) this.#choice.selectedIndex = 0;
    this.#browser.hidden = this.#tools.length === 0;
    if (this.#tools.length > 0) this.#asleep.hidden = this.#none.hidden = true;
    this.#drawForm();
  }

  #drawForm() {
    const chosen = this.#tools.filter((tool) => tool.name === this.#choice.value);
    sync(this.#form, chosen, (tool) => callForm(this.#room, tool));
  }
}
