// The room's tools, with the form of the chosen one, and the calls that were left for another tool.
/** @import { Room } from "./room.js" */
/** @import { Status, Tool } from "./types.js" */
import { CallForm } from "./call-form.js";
import { fill, h, sync } from "./dom.js";
import { ErrorBanner, badge, button, emptyState } from "./widgets.js";

export class Tools {
  #room;
  #errorBanner;
  /** @type {Tool[]} */
  #tools = [];
  /** What the room was like when its tools were last asked for. */
  #asked = { toolsEdition: -1, incarnation: 0, spec: /** @type {string | undefined} */ ("") };
  #loading = 0;
  /** @type {CallForm | undefined} */
  #shown;
  /** Each stays until it is opened again, so that its result is not lost. @type {CallForm[]} */
  #left = [];

  #choice = h("select", { size: 2, "aria-label": "Tool", onchange: () => this.#drawForm() });
  #form = h("div", { class: "scroll" });
  #browser = h("div", { class: "tools", hidden: true }, this.#choice, this.#form);
  #calls = h("ul", { class: "calls", "aria-label": "Other calls" });
  #absent = {
    loading: emptyState("Loading…"),
    none: emptyState("This room has no tools"),
    unlisted: emptyState("The tools could not be listed", button("Try again", () => this.#load())),
    asleep: emptyState(
      "A room has tools only while it runs",
      button("Start it and list them", () => this.#load()),
    ),
  };
  #listed = false;

  /** @param {Room} room */
  constructor(room) {
    this.#room = room;
    this.#errorBanner = new ErrorBanner(room);
    const parts = [this.#errorBanner.element, this.#browser, ...Object.values(this.#absent)];
    this.element = h("div", {}, ...parts, this.#calls);
  }

  /** Listing the tools would start an idle room, so that waits to be asked for. @param {Status} status */
  draw({ state }) {
    const { incarnation, spec, toolsEdition, isLive } = this.#room;
    const asked = this.#asked;
    if (asked.incarnation !== incarnation || (asked.spec !== spec && state === "idle")) {
      this.#asked = { toolsEdition: -1, incarnation, spec };
      this.#listed = false;
      this.#list([]);
    }
    if (isLive && this.#asked.toolsEdition !== toolsEdition) this.#load();
    const settled = state !== "live" ? "asleep" : this.#listed ? "none" : "unlisted";
    const why = this.#loading > 0 ? "loading" : settled;
    for (const [name, element] of Object.entries(this.#absent))
      element.hidden = name !== why || !this.#browser.hidden;
  }

  async #load() {
    const { api, path, signal, toolsEdition, incarnation, spec } = this.#room;
    this.#asked = { toolsEdition, incarnation, spec };
    this.#loading++;
    this.#listed = await this.#errorBanner.watch(async () => {
      const { tools } = await api.get(`${path}/tools`, signal);
      if (incarnation === this.#room.incarnation) this.#list(tools);
    });
    this.#loading--;
  }

  /** @param {Tool[]} tools */
  #list(tools) {
    this.#tools = tools;
    sync(this.#choice, tools, ({ name }) => h("option", {}, name), ({ name }) => name);
    if (this.#choice.selectedIndex < 0) this.#choice.selectedIndex = 0;
    if (tools.length > 0) for (const element of Object.values(this.#absent)) element.hidden = true;
    this.#drawForm();
  }

  #drawForm() {
    const tool = this.#tools.find(({ name }) => name === this.#choice.value);
    if (JSON.stringify(tool) === JSON.stringify(this.#shown?.tool)) return;
    const earlier = this.#left.find((form) => JSON.stringify(form.tool) === JSON.stringify(tool));
    this.#show(earlier ?? (tool && new CallForm(this.#room, tool, () => this.#drawCalls())));
  }

  /** @param {CallForm | undefined} form */
  #show(form) {
    if (this.#shown?.state === "running") this.#left.push(this.#shown);
    this.#left = this.#left.filter((each) => each !== form);
    this.#shown = form;
    this.#choice.value = form?.tool.name ?? "";
    this.#browser.hidden = !form;
    fill(this.#form, form?.element);
    this.#drawCalls();
  }

  #drawCalls() {
    this.#left = this.#left.filter((form) => form.state !== "cancelled");
    const rows = this.#left.map((form) =>
      h(
        "li",
        {},
        h("code", { class: "name" }, form.tool.name),
        badge(form.state ?? ""),
        button("Show", () => this.#show(form), "plain"),
        form.state === "running" && button("Cancel call", () => form.cancel()),
      ),
    );
    fill(this.#calls, ...rows);
  }
}
