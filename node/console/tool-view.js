// One use of a tool in a turn: a line, which opens to its arguments and its result.
/** @import { ToolUse } from "./story.js" */
import { argumentsView, gistOf, toolName } from "./arguments.js";
import { blockViews, cutNote, jsonView } from "./content.js";
import { fill, h } from "./dom.js";
import { clipped, duration } from "./format.js";
import { badge, cause, dot } from "./widgets.js";

/** @type {Record<string, string>} */
const remarks = {
  denied: "It was not approved, and did not run.",
  unknown: "A crash or a stop came while it ran. It may have had its effect.",
};

/** @param {ToolUse} tool */
const stateOf = ({ ended, approval }) =>
  ended?.outcome ?? (approval && !approval.closed ? "waiting" : "running");

/** @param {ToolUse} tool */
function lineOf(tool) {
  const { call, ended, approval } = tool;
  const state = stateOf(tool);
  return [
    dot(state),
    h("span", { class: "name" }, toolName(call ?? {})),
    h("span", { class: "detail" }, gistOf(call?.arguments)),
    approval?.closed?.value === "Approve" && h("small", {}, "approved"),
    badge(state),
    ended?.durationMs !== undefined && h("small", {}, duration(ended.durationMs)),
  ];
}

/** A result that was cut is a string. @param {any} result */
function resultViews(result) {
  if (typeof result === "string") return [h("pre", {}, clipped(result))];
  const blocks = Array.isArray(result.content) ? result.content : [];
  const { structuredContent } = result;
  if (blocks.length === 0 && !structuredContent) return [h("small", {}, "Empty")];
  return [...blockViews(blocks), structuredContent && jsonView(JSON.stringify(structuredContent))];
}

/** @param {ToolUse} tool */
function bodyOf({ call, ended, approval }) {
  const reason = approval?.closed?.reason;
  const remark = ended && remarks[ended.outcome];
  const missing = call ? "This room hides its tools' names and values." : "Its start is not shown.";
  return [
    call?.name === undefined ? h("small", {}, missing) : argumentsView(call.arguments ?? {}),
    cutNote(call?.cut?.arguments),
    remark && h("p", {}, remark),
    reason && h("p", { class: "text" }, `Reason: ${clipped(reason)}`),
    ...(ended?.result ? [h("small", {}, "Result"), ...resultViews(ended.result)] : []),
    cutNote(ended?.cut?.result),
    ended?.replayed && h("small", {}, "Answered from the record, and not run again."),
    ended?.error && cause(ended.error),
  ];
}

export class ToolView {
  #line = h("summary");
  #body = h("div", { class: "body" });
  /** @type {HTMLDetailsElement} */
  element = h("details", { class: "call", ontoggle: () => this.#drawBody() }, this.#line, this.#body);
  /** @type {ToolUse | undefined} */
  #tool;
  #edition = "";

  /** @param {ToolUse} tool */
  update(tool) {
    this.#tool = tool;
    const edition = [stateOf(tool), !tool.call, !tool.approval, !tool.approval?.closed].join();
    if (edition === this.#edition) return;
    this.#edition = edition;
    fill(this.#line, ...lineOf(tool));
    this.#drawBody();
  }

  /** Values are large, so they are laid out only while they are looked at. */
  #drawBody() {
    fill(this.#body, ...(this.element.open && this.#tool ? bodyOf(this.#tool) : []));
  }
}
