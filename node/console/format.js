export const longestText = 200_000;
/** What lies deeper stays on one line. Indenting it would make short JSON a thousand times longer. */
const deepestIndent = 12;

/** @param {number} number @param {string} noun */
export const counted = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {import("./types.js").Usage} usage */
export const tokensOf = ({ input, output, cacheRead, cacheWrite }) => input + output + cacheRead + cacheWrite;

/** @param {number} cost */
export const dollars = (cost) => `$${cost.toFixed(cost > 0 && cost < 1 ? 4 : 2)}`;

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return power === 0 ? counted(bytes, "byte") : `${(bytes / 1024 ** power).toFixed(1)} ${" KMGT"[power]}iB`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 10) return `${Math.max(ms, 0).toFixed(1)} ms`;
  if (ms < 1000) return `${Math.floor(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return `${minutes} min ${Math.floor(ms / 1000) % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {number} time */
export const clock = (time) => new Date(time).toTimeString().slice(0, 8);

/** With its day, unless that is today. @param {number} time */
export function moment(time) {
  const date = new Date(time);
  if (date.toDateString() === new Date().toDateString()) return clock(time);
  return `${date.toLocaleDateString("en", { dateStyle: "medium" })}, ${clock(time)}`;
}

/** Keeps the digits of a long whole number for `JSON.stringify`, in a browser that can. @param {string} json */
export function parseExactly(json) {
  const { rawJSON } = /** @type {{ rawJSON?: (source: string) => object }} */ (JSON);
  if (!rawJSON || !/[:,[]\s*-?\d{16}/.test(json)) return JSON.parse(json);
  /** @param {string} _ @param {unknown} value @param {{ source?: string }} [context] */
  const keep = (_, value, { source = "" } = {}) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? rawJSON(source) : value;
  return JSON.parse(json, keep);
}

/** A result may run to megabytes, which would take the page seconds to lay out. @param {string} text */
export function clipped(text, most = longestText) {
  if (text.length <= most) return text;
  return `${text.slice(0, most)}\n… and ${counted(text.length - most, "more character")}`;
}

/** Lays out JSON without parsing it, so that long numbers keep their digits. @param {string} json */
export function indented(json) {
  let depth = 0;
  /** @param {number} indent */
  const line = (indent) => (depth > deepestIndent ? "" : `\n${"  ".repeat(indent)}`);
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return token + line(++depth);
    if (token === "}" || token === "]") {
      const end = line(depth - 1) + token;
      depth--;
      return end;
    }
    if (token === ",") return token + line(depth);
    return token === ":" ? ": " : token.trim();
  });
}
