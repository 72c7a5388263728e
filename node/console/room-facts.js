// A room's labels, its kind of agent, what its models have used beside its budget, and what its processes and files take.
/** @import { Budget, Resources, Status, Usage } from "./types.js" */
import { h, sync } from "./dom.js";
import { counted, dollars, size, tokensOf } from "./format.js";
import { button } from "./widgets.js";

/** @typedef {{ name: string, text: string, reached?: boolean }} Fact */

/** @param {Usage} usage @param {Budget} budget @returns {Fact[]} */
function usageFacts(usage, { roomTokens, roomCost, turnTokens, turnCost }) {
  const tokens = tokensOf(usage);
  const mark = usage.estimated ? " (estimated)" : "";
  /** @param {string} name @param {number} used @param {number | undefined} most @param {(amount: number) => string} spell */
  const fact = (name, used, most, spell) => {
    if (most === undefined) return used > 0 ? [{ name, text: spell(used) + mark }] : [];
    return [{ name, text: `${spell(used)} of ${spell(most)}${mark}`, reached: used >= most }];
  };
  const ofTurn = [turnTokens !== undefined && counted(turnTokens, "token"), turnCost !== undefined && dollars(turnCost)];
  return [
    ...fact("Tokens", tokens, roomTokens, (amount) => amount.toLocaleString("en")),
    ...fact("Cost", usage.cost, roomCost, dollars),
    ...(ofTurn.some(Boolean) ? [{ name: "Budget of a turn", text: ofTurn.filter(Boolean).join(", ") }] : []),
  ];
}

/** @param {Resources} resources @returns {Fact[]} */
const resourceFacts = ({ memoryBytes, processes, diskBytes }) => [
  ...(memoryBytes === undefined ? [] : [{ name: "Memory", text: size(memoryBytes) }]),
  ...(processes === undefined ? [] : [{ name: "Processes", text: processes.toLocaleString("en") }]),
  ...(diskBytes === undefined ? [] : [{ name: "Disk", text: size(diskBytes) }]),
];

/** @param {Fact} fact */
const factView = ({ name, text, reached }) =>
  h("li", { "data-tone": reached && "bad" }, h("small", {}, name), " ", text, reached && ", budget reached");

export class RoomFacts {
  #filter;
  #labels = h("ul", { class: "labels", "aria-label": "Labels" });
  #amounts = h("ul", { class: "amounts", "aria-label": "Usage" });
  element = h("div", { class: "facts" }, this.#labels, this.#amounts);

  /** @param {(name: string, value: string) => void} filter Lists the rooms that have that label. */
  constructor(filter) {
    this.#filter = filter;
  }

  /** @param {Status} status @param {Usage | undefined} usage */
  draw({ agent, labels = {}, budget = {}, resources = {} }, usage) {
    sync(this.#labels, Object.entries(labels), ([name, value]) =>
      h("li", {}, button(`${name}: ${value}`, () => this.#filter(name, value))),
    );
    const kind = agent?.kind && agent.kind !== "omp" ? [{ name: "Agent", text: agent.kind }] : [];
    sync(this.#amounts, [...kind, ...(usage ? usageFacts(usage, budget) : []), ...resourceFacts(resources)], factView);
  }
}
