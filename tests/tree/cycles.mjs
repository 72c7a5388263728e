// Refuses includes that make a cycle between folders, or that enter a folder which is not theirs.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** Each folder, and the only one outside it that may include it. */
const privateFolders = [
  [/^storage\//, /^(storage|node)\//],
  [/^workspace\//, /^(workspace|node|include)\//],
  [/^agents\/omp\//, /^agents\/(omp\/|kinds\.)/],
];

/**
 * Where two files' paths part, as two children of one folder. A loose file counts as a child too,
 * together with the header or source that has its name.
 */
function siblings(from, to) {
  const [a, b] = [from, to].map((path) => path.replace(/\.[ch]pp$/, "").split("/"));
  const depth = a.findIndex((part, i) => part !== b[i]);
  if (depth < 0) return undefined;
  return [a, b].map((parts) => parts.slice(0, depth + 1).join("/") + (parts.length > depth + 1 ? "/" : ""));
}

/** Takes each file's text by its path, and gives a line for each fault. */
export function faultsIn(files) {
  const faults = [];
  const edges = new Map();
  for (const [path, text] of Object.entries(files)) {
    for (const [, included] of text.matchAll(/^#include <roomhost\/(.+\/.+)>/gm)) {
      if (privateFolders.some(([folder, users]) => folder.test(included) && !users.test(path)))
        faults.push(`${path} may not include ${included}`);
      const [from, to] = siblings(path, included) ?? [];
      if (from) edges.set(from, (edges.get(from) ?? new Map()).set(to, `${path} includes ${included}`));
    }
  }
  const done = new Set();
  const visit = (node, trail) => {
    if (trail.includes(node)) {
      const cycle = [...trail.slice(trail.indexOf(node)), node];
      const reasons = cycle.slice(1).map((to, i) => edges.get(cycle[i]).get(to));
      if (cycle.some((each) => each.endsWith("/"))) faults.push(`a cycle: ${reasons.join(", and ")}`);
    } else if (!done.has(node)) {
      for (const next of edges.get(node)?.keys() ?? []) visit(next, [...trail, node]);
      done.add(node);
    }
  };
  for (const node of [...edges.keys()].sort((a, b) => b.endsWith("/") - a.endsWith("/"))) visit(node, []);
  return faults;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const paths = process.argv.slice(2).filter((path) => !path.startsWith("tests/"));
  const faults = faultsIn(Object.fromEntries(paths.map((path) => [path, readFileSync(path, "utf8")])));
  for (const fault of faults) console.error(fault);
  process.exitCode = faults.length > 0 ? 1 : 0;
}
