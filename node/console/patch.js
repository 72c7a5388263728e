// A git patch in colour. One long file leaves room for the others.
import { fileName, revealed } from "./arguments.js";
import { h } from "./dom.js";
import { counted } from "./format.js";

const mostLines = 3000;
const mostLinesOfFile = 500;
const mostFiles = 200;
const longestLine = 500;

/** @type {Record<string, string>} */
const lineClasses = { "+": "added", "-": "deleted", "@": "hunk", "\\": "hunk" };
/** @type {Record<string, string>} */
const escapes = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** Git quotes an unusual name, and writes its bytes as C would. @param {string} name */
function unquoted(name) {
  if (!name.startsWith('"')) return name;
  const bytes = name
    .slice(1, -1)
    .replace(/\\(\d{3}|.)/g, (_, code) => (code[1] ? String.fromCharCode(parseInt(code, 8)) : (escapes[code] ?? code)));
  return new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
}

/** Unless the file was renamed, its first line is the name twice, as `a/NAME b/NAME`. @param {string[]} header */
function nameIn(header) {
  const renamed = header.find((line) => line.startsWith("rename to "));
  if (renamed) return unquoted(renamed.slice("rename to ".length));
  return unquoted(header[0].slice((header[0].length + 1) / 2)).slice("b/".length);
}

/** @param {string} line */
function lineView(line) {
  const start = revealed(line.slice(0, longestLine).replace(/\r$/, "␍"));
  return h("span", { class: lineClasses[line[0]] }, `${start}${line.length > longestLine ? "…" : ""}\n`);
}

/** @param {string} text One file's part, after `diff --git `. @param {number} most */
function fileView(text, most) {
  const all = text.replace(/\n$/, "").split("\n");
  const start = all.findIndex((line) => line.startsWith("@@ ") || line === "GIT binary patch");
  const header = start < 0 ? all : all.slice(0, start);
  const binary = all[start] === "GIT binary patch";
  const lines = binary ? [] : all.slice(header.length);
  const facts = header.filter((line) => /^(rename from|old mode|new mode) /.test(line));
  const shown = lines.slice(0, most);
  const element = h(
    "section",
    {},
    h("h3", {}, fileName(nameIn(header))),
    facts.length > 0 && h("small", {}, facts.join(", ")),
    binary && h("small", {}, "A binary file"),
    shown.length > 0 && h("pre", {}, ...shown.map(lineView)),
    shown.length < lines.length && h("small", {}, `${counted(lines.length - shown.length, "more line")} not shown`),
  );
  return { element, lines: shown.length };
}

/** @param {string} patch @param {boolean} cut Whether this is only its start. */
export function patchViews(patch, cut) {
  // Not ^, which also matches after a carriage return inside a line.
  const files = `\n${patch}`.split("\ndiff --git ").slice(1);
  const views = [];
  for (let room = mostLines; room > 0 && views.length < Math.min(files.length, mostFiles); ) {
    const { element, lines } = fileView(files[views.length], Math.min(room, mostLinesOfFile));
    room -= lines;
    views.push(element);
  }
  return cut || views.length < files.length ? [...views, h("small", {}, "The rest of the patch is not shown.")] : views;
}
