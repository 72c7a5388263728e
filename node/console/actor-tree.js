// The room's actors as they are now: its agent and turns, its servers and its pending calls.
/** @import { History } from "./history.js" */
/** @import { Room } from "./room.js" */
/** @import { Problem, Status } from "./types.js" */
import { h, sync } from "./dom.js";
import { counted } from "./format.js";
import { badge, cause } from "./widgets.js";

/** @typedef {{ kind: string, name: string, state: string, detail?: string, error?: Problem }} Actor */

/** @param {Status} status @returns {Actor[]} */
function agentOf({ agent, state, activity }) {
  if (!agent) return [];
  const working = state === "live" && activity.kind !== "idle";
  const resting = { idle: "stopped", live: "ready" }[state] ?? state;
  const detail = activity.tool;
  return [{ kind: "agent", name: agent.model, state: working ? activity.kind : resting, detail }];
}

/** @param {Status} status @param {History} history @returns {Actor[]} */
function callsOf({ pendingCalls }, history) {
  const calls = [...history.pendingCalls].map(([id, { label }]) => ({
    kind: "call",
    name: label,
    state: "running",
    detail: `#${id}`,
  }));
  const unheard = pendingCalls - calls.length;
  if (unheard <= 0 || history.spans.every((span) => span.kind !== "note")) return calls;
  return [...calls, { kind: "call", name: counted(unheard, "earlier call"), state: "running" }];
}

/** @param {Status} status @param {Room} room @returns {Actor[]} */
function childrenOf(status, { history, journal }) {
  return [
    ...agentOf(status),
    ...journal.openTurns.map(({ turn, status: state }) => ({ kind: "turn", name: String(turn), state })),
    ...status.servers.map(({ name, state, tools, error }) => {
      const detail = state === "ready" ? counted(tools, "tool") : undefined;
      return { kind: "server", name, state, detail, error };
    }),
    ...callsOf(status, history),
  ];
}

/** @param {Actor} actor */
function row({ kind, name, state, detail, error }) {
  return h(
    "li",
    { "data-kind": kind },
    h(
      "div",
      { class: "actor" },
      h("span", { class: "kind" }, kind),
      h("span", { class: "name", title: name }, name),
      h("span", { class: "detail", title: detail }, detail),
      badge(state),
    ),
    error && cause(error),
  );
}

export class ActorTree {
  #root = h("ul");
  #children = h("ul", { class: "children" });
  element = h(
    "section",
    { class: "panel actors", "aria-label": "Actors" },
    h("header", {}, h("h2", {}, "Actors")),
    h("div", { class: "scroll", tabindex: 0 }, this.#root, this.#children),
  );

  /** @param {Status} status @param {Room} room */
  draw(status, room) {
    const { id, state, generation } = status;
    const numbered = state !== "idle" && state !== "starting";
    const detail = numbered ? `generation ${generation}` : undefined;
    sync(this.#root, [{ kind: "room", name: id, state, detail }], row);
    sync(this.#children, childrenOf(status, room), row);
  }
}
