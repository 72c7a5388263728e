// A rewind and a fork, as they stand between the turns.
/** @import { Child } from "./dom.js" */
/** @import { Room } from "./room.js" */
/** @import { EntryOf } from "./types.js" */
import { askToUndo, pointName } from "./checkpoint-dialogs.js";
import { h } from "./dom.js";
import { moment } from "./format.js";
import { button } from "./widgets.js";

/** @param {string} title @param {string} time @param {Child} action @param {Child[]} words */
function markView(title, time, action, ...words) {
  const header = h("header", {}, title, action, h("small", { class: "when" }, moment(Date.parse(time))));
  return h("article", { class: "turn mark", "aria-label": title }, header, h("p", { class: "text" }, ...words));
}

/** @param {Room} room @param {EntryOf<"rewound">} entry */
export function rewoundView(room, entry) {
  const { time, toTurn, files, conversation } = entry;
  const what = files && conversation ? "files and the conversation" : files ? "files" : "conversation";
  const point = toTurn === undefined ? "the time before a rewind" : pointName(toTurn);
  const undo = button("Undo", () => askToUndo(room, entry), "plain");
  return {
    element: markView(toTurn === undefined ? "Rewind undone" : "Rewound", time, undo, `The ${what} went back to ${point}.`),
    update: () => void (undo.hidden = !room.status?.checkpoints),
  };
}

/** Both rooms have the same entry. @param {Room} room @param {EntryOf<"forked">} entry */
export function forkedView(room, { time, parent, child, atTurn }) {
  /** @param {string} id */
  const link = (id) => h("a", { href: `#/rooms/${encodeURIComponent(id)}` }, id);
  const words = child === room.id ? ["This room was forked from ", link(parent)] : [link(child), " was forked from this room"];
  return markView("Forked", time, undefined, ...words, ` at ${pointName(atTurn)}.`);
}
