// Makes the fast form, ./omp, from the packages in ./node_modules: OMP's own bundle with a few edits,
// compiled to bytecode. The edits fit the version in package.json, and fail on any other.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { runInNewContext } from "node:vm";

const bun = "node_modules/@oven/bun-linux-x64/bin/bun";
const bundle = "node_modules/@oh-my-pi/pi-coding-agent/dist/cli.js";
const addons = "node_modules/@oh-my-pi/pi-natives-linux-x64";

/** @typedef {Record<string, Record<string, {compat?: any}>>} Catalog Models by provider and id. */

/**
 * Runs inside OMP, which reads each provider at most once.
 * @param {Record<string, string>} providers The JSON of their models, with a number for each `compat`.
 * @param {string[]} compats
 */
function lazyCatalog(providers, compats) {
  /** @type {unknown[]} */
  const parsed = [];
  const catalog = {};
  for (const [provider, text] of Object.entries(providers)) {
    const get = () => {
      const models = JSON.parse(text);
      for (const model of Object.values(models))
        if ("compat" in model) model.compat = parsed[model.compat] ??= JSON.parse(compats[model.compat]);
      return models;
    };
    Object.defineProperty(catalog, provider, { enumerable: true, get });
  }
  return catalog;
}

/**
 * Three quarters of the catalog are copies of a few hundred `compat` objects.
 * @param {string} literal
 */
function compactCatalog(literal) {
  /** @type {Catalog} */
  const catalog = runInNewContext(`(${literal})`);
  /** @type {Map<string, number>} */
  const numbers = new Map();
  /** @type {Record<string, string>} */
  const providers = {};
  for (const [provider, models] of Object.entries(catalog)) {
    for (const model of Object.values(models).filter((each) => "compat" in each)) {
      const text = JSON.stringify(model.compat);
      if (!numbers.has(text)) numbers.set(text, numbers.size);
      model.compat = numbers.get(text);
    }
    providers[provider] = JSON.stringify(models);
  }
  return `(${lazyCatalog})(${JSON.stringify(providers)}, ${JSON.stringify([...numbers.keys()])})`;
}

/** @type {Record<string, [RegExp, (found: string) => string]>} */
const edits = {
  // `--model` would build the models of every provider, though all but one are switched off.
  "the list of all models": [
    /(?<=getAll\(\)\{)(?=return this\.#\w+\(\)\})/g,
    () => "const usable = this.getAvailable(); if (usable.length > 0) return usable;",
  ],
  "the model catalog": [/\{abliteration:\{"abliterated-model":.*?\}(?=\}\);)/gs, compactCatalog],
  // It only has to let other events in, and it comes before a turn's first request.
  "the agent loop's 20 ms pause": [/(?<=\.sleepMs\?\?)\w+(?=\}async yieldIfDue)/g, () => "1"],
  // As the preload of the plain form does, which this program does not read.
  "the download of a newer catalog": [
    /await \w+\(\w+,\{method:"GET",[^{}]*\}\)(?=;if\(\w+\.status===304&&\w+\.hasPayload)/g,
    () => "new Response(null, { status: 403 })",
  ],
};

let source = fs.readFileSync(bundle, "utf8");
for (const [what, [pattern, replacement]] of Object.entries(edits)) {
  if (source.match(pattern)?.length !== 1) throw new Error(`cannot find ${what} in ${bundle}`);
  source = source.replace(pattern, replacement);
}
fs.writeFileSync("omp.js", source);

// Only for local models, which are switched off.
const unused = ["@huggingface/*", "onnxruntime*", "fastembed"];
execFileSync(
  bun,
  [
    ...["build", "omp.js", "--outfile=omp", "--compile", "--bytecode", "--format=esm"],
    ...unused.map((name) => `--external=${name}`),
    // OMP starts copies of itself in the workspace, whose files must not run or set variables.
    ...["--no-compile-autoload-bunfig", "--no-compile-autoload-dotenv"],
    // Most of a start runs once, and compiling it to machine code costs more than it saves.
    "--compile-jit-policy=10",
  ],
  { stdio: ["ignore", "ignore", "inherit"], env: { HOME: process.cwd() } },
);
fs.rmSync("omp.js");

// The program looks for its addon beside itself, and picks the one that suits the processor.
for (const name of fs.readdirSync(addons).filter((each) => each.endsWith(".node")))
  fs.symlinkSync(`${addons}/${name}`, name);
