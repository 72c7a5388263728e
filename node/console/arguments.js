// A tool's arguments, laid out so that a command or an edit reads as it would in a terminal.
import { h } from "./dom.js";
import { clipped, indented } from "./format.js";

const deepestPath = 4;
const longestGist = 200;

/** Such characters could make a command look like another. @param {string} text */
export const revealed = (text) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (hidden) => {
    const code = hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    return `⟨U+${code}⟩`;
  });

/** @param {string} name A file's, which may hold anything but has one line here. */
export const fileName = (name) => revealed(name).replaceAll("\n", "↵").replaceAll("\t", "⇥");

/** A long number is an object too, with no prototype. @param {unknown} value @returns {value is object} */
const isNested = (value) => typeof value === "object" && Boolean(value && Object.getPrototypeOf(value));

/**
 * A value is taken apart only if it has text of several lines, which JSON would put on one.
 * @param {string} path @param {unknown} value @param {number} depth @returns {[string, unknown][]}
 */
function fieldsOf(path, value, depth) {
  if (!isNested(value) || depth >= deepestPath || !JSON.stringify(value).includes("\\n"))
    return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) =>
    fieldsOf(Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`, inner, depth + 1),
  );
}

/** @param {unknown} value @param {number} [most] */
function valueView(value, most) {
  const isText = typeof value === "string" && value.trim() !== "";
  const text = isText ? value : indented(JSON.stringify(value));
  return h("pre", { class: !isText && "json" }, revealed(clipped(text, most)));
}

/** @param {unknown} args @param {number} [most] The characters to show of each value. */
export function argumentsView(args, most) {
  if (!isNested(args) || Array.isArray(args)) return valueView(args, most);
  const fields = Object.entries(args).flatMap(([key, value]) => fieldsOf(key, value, 1));
  if (fields.length === 0) return h("small", {}, "No arguments");
  const view = h("dl", { class: "arguments" });
  for (const [path, value] of fields)
    view.append(h("dt", {}, revealed(path)), h("dd", {}, valueView(value, most)));
  return view;
}

/** One line that tells a call from its neighbours. @param {unknown} args */
export function gistOf(args) {
  const values = isNested(args) ? Object.values(args) : [args ?? ""];
  const words = values.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return revealed(words.join(" · ").slice(0, longestGist).replaceAll("\n", " ↵ ").replace(/\s+/g, " "));
}

/** @param {{ name?: string, server?: string }} call */
export const toolName = ({ name = "A tool", server }) => revealed(server ? `${server}/${name}` : name);
