// The chart of docs/performance.md: a panel of bars for each measure, on scales that start at zero.
import { round } from "./figures.mjs";

/** @typedef {{title: string, bars: [string, import("./figures.mjs").Figure][]}} Panel */

const panelWidth = 420;
const panelHeight = 136;
const barLeft = 112;
const longestBar = 230;
const rowHeight = 23;

/**
 * @param {Panel} panel
 * @param {number} index
 */
function drawPanel({ title, bars }, index) {
  const scale = longestBar / Math.max(...bars.map(([, figure]) => figure.most));
  const x = (/** @type {number} */ value) => (barLeft + value * scale).toFixed(1);
  const rows = bars.map(([name, { median, least, most }], row) => {
    const y = 48 + row * rowHeight;
    const width = Math.max(median * scale, 1).toFixed(1);
    const fill = name === "roomhost" ? "#1f6feb" : "#afb8c1";
    return [
      `<text x="${barLeft - 8}" y="${y + 4}" text-anchor="end">${name}</text>`,
      `<rect x="${barLeft}" y="${y - 8}" width="${width}" height="16" fill="${fill}"/>`,
      `<path d="M${x(least)} ${y}H${x(most)}" stroke="#1f2328"/>`,
      `<text x="${x(most)}" dx="6" y="${y + 4}">${round(median)}</text>`,
    ].join("");
  });
  const place = `${(index % 2) * panelWidth} ${Math.floor(index / 2) * panelHeight}`;
  const heading = `<text x="16" y="26" font-weight="bold">${title}</text>`;
  return [`<g transform="translate(${place})">`, heading, ...rows, "</g>"].join("\n");
}

/** @param {Panel[]} panels */
export function drawChart(panels) {
  const [width, height] = [2 * panelWidth, Math.ceil(panels.length / 2) * panelHeight + 8];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" role="img"
 viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<title>roomhost beside a bare relay and two other gateways</title>
<rect width="100%" height="100%" fill="#fff"/>
${panels.map(drawPanel).join("\n")}
</svg>
`;
}
