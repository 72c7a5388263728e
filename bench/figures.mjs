// Figures from several runs, and tables of them in Markdown.

/** Three digits are all that a measurement here is good for. */
const format = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/** @param {number} value */
export const round = (value) => format.format(Math.round(value * 1000) / 1000 || 0);

/** @param {number} value */
export const count = (value) => value.toLocaleString("en-US");

export class Figure {
  /** @type {number[]} */
  values = [];

  /** @param {number} value */
  add(value) {
    if (!Number.isFinite(value)) throw new Error(`${value} is no measurement`);
    this.values.push(value);
    this.values.sort((one, other) => one - other);
  }

  get median() {
    const middle = (this.values.length - 1) / 2;
    return (this.values[Math.floor(middle)] + this.values[Math.ceil(middle)]) / 2;
  }

  get least() {
    return this.values[0];
  }

  get most() {
    return this.values[this.values.length - 1];
  }

  /** The median, and the range of the runs. */
  text(unit = "") {
    const spread = this.values.length > 1 ? ` (${round(this.least)}–${round(this.most)})` : "";
    return `${round(this.median)} ${unit}`.trim() + spread;
  }
}

/**
 * Figures that come into being as they are named.
 * @returns {Record<string, Figure>}
 */
export function newFigures() {
  return new Proxy(/** @type {Record<string, Figure>} */ ({}), {
    get: (figures, name) => (figures[String(name)] ??= new Figure()),
  });
}

/** @param {boolean} holds */
export const verdict = (holds) => (holds ? "holds" : "**missed**");

/**
 * A row of `targetTable`.
 * @param {string} what
 * @param {Figure} figure
 * @param {string} unit
 * @param {number} [most]
 */
export function row(what, figure, unit, most) {
  const target = most === undefined ? "" : `at most ${round(most)} ${unit}`.trim();
  return [what, figure.text(unit), target && `${target}: ${verdict(figure.median <= Number(most))}`];
}

/** @param {string[][]} rows The first is the head. */
export function table([head, ...rows]) {
  const widths = head.map((_, at) => Math.max(3, ...[head, ...rows].map((row) => row[at].length)));
  const lines = [head, widths.map((width) => "-".repeat(width)), ...rows];
  return lines
    .map((cells) => `| ${cells.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |`)
    .join("\n");
}

/** @param {string[][]} rows */
export const targetTable = (rows) => table([["", "measured", "target"], ...rows]);
