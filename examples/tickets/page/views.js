// Builds the page's parts. Whatever a person or an agent wrote goes in as text, never as markup.
/** @import { Diff, Entry } from "@roomhost/client/browser" */

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @param {number} cost */
export const dollars = (cost) => `$${cost.toFixed(2)}`;

/** @param {string} text */
export const badge = (text) => element("span", `badge ${text.split(" ")[0]}`, text);

/** @param {any} args */
const gistOf = (args) => String(args?.command ?? args?.path ?? JSON.stringify(args ?? {}));

/** @param {Extract<Entry, { type: "tool.started" }>} started */
export function toolView({ name, arguments: args }) {
  const state = element("span", "", badge("pending"));
  const summary = element("summary", "", element("b", "", name ?? "tool"), element("code", "", gistOf(args)), state);
  const view = element("details", "tool", summary);
  /** @param {Extract<Entry, { type: "tool.ended" }>} ended */
  const end = ({ outcome, result, error }) => {
    const content = typeof result === "object" ? (result.content ?? []) : [{ text: result ?? error?.detail }];
    state.replaceChildren(badge(outcome));
    view.append(element("pre", "", content.map((part) => part.text ?? "").join("\n")));
  };
  return { view, end };
}

/** @param {Extract<Entry, { type: "question.opened" }>} question @param {(value: string) => void} answer */
export function questionView({ title, tool, options = [] }, answer) {
  const buttons = options.map((option, place) => {
    const button = element("button", place === 0 ? "primary" : "", option);
    button.onclick = () => answer(option);
    return button;
  });
  // A person approves all of the arguments, so all are shown.
  const args = Object.entries(tool?.arguments ?? {}).map(([name, value]) =>
    element("pre", "", element("i", "", name), typeof value === "string" ? value : JSON.stringify(value)),
  );
  const heading = element("h2", "", tool ? `The agent asks to run ${tool.name}` : title);
  return element("div", "card question", heading, ...args, element("div", "buttons", ...buttons));
}

/** @param {string} patch */
function patchView(patch) {
  /** @type {Record<string, string>} */
  const kinds = { "+": "added", "-": "removed", "@": "hunk" };
  return patch.split(/^diff --git /m).slice(1).map((file) => {
    const [head, ...lines] = file.trimEnd().split("\n");
    const hunks = lines.slice(Math.max(0, lines.findIndex((line) => line.startsWith("@@"))));
    const rows = hunks.map((line) => element("div", kinds[line[0]] ?? "", line));
    return element("div", "file", element("h3", "", head.replace(/.* b\//, "")), element("pre", "", ...rows));
  });
}

/** @param {{ status: string, cost: number, diff: Diff | null }} report */
export function reportView({ status, cost, diff }) {
  const count = diff?.files.length ?? 0;
  const changed = diff ? `${count} ${count === 1 ? "file" : "files"} changed` : "No diff";
  const head = element("header", "", element("h2", "", `${changed}, for ${dollars(cost)}`), badge(status));
  const view = element("article", "card report", head, ...patchView(diff?.patch ?? ""));
  if (diff?.patch) {
    const href = URL.createObjectURL(new Blob([diff.patch]));
    view.append(Object.assign(element("a", "", "Download the patch"), { href, download: "ticket.patch" }));
  }
  return view;
}
