// Makes the fast form, ./omp, from the packages in ./node_modules: OMP's own bundle with a few edits,
// compiled to bytecode. The edits fit the version in package.json, and fail on any other.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";

const bun = "node_modules/@oven/bun-linux-x64/bin/bun";
const bundle = "node_modules/@oh-my-pi/pi-coding-agent/dist/cli.js";
const catalogSource = "./node_modules/@oh-my-pi/pi-catalog/src";
const addons = "node_modules/@oh-my-pi/pi-natives-linux-x64";

/** @param {string[]} args */
const runBun = (...args) =>
  execFileSync(bun, args, {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    env: { HOME: process.cwd(), BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0" },
  });

/** OMP's 11 MB of models, of which three quarters are copies of a few hundred `compat` objects. */
function packCatalog() {
  /** @type {Record<string, Record<string, {compat?: unknown}>>} */
  const catalog = JSON.parse(fs.readFileSync(`${catalogSource}/models.json`, "utf8"));
  /** @type {Map<string, number>} */
  const compats = new Map();
  for (const model of Object.values(catalog).flatMap(Object.values)) {
    if (!model.compat) continue;
    const text = JSON.stringify(model.compat);
    if (!compats.has(text)) compats.set(text, compats.size);
    model.compat = compats.get(text);
  }
  // For a model that it does not know, OMP goes by one with a like name. Its own code says which.
  const index = runBun(
    "--print",
    `JSON.stringify(require("${catalogSource}/identity/bundled.ts").getBundledModelReferenceIndex(), (_, value) =>
      value instanceof Map ? [...value].map(([name, { provider, id }]) => [name, [provider, id]]) : value)`,
  );
  const providers = Object.entries(catalog).map(([name, models]) => [name, JSON.stringify(models)]);
  return { providers, compats: [...compats.keys()], index };
}

/**
 * Runs inside OMP, and parses only what is asked for.
 * @param {ReturnType<typeof packCatalog>} packed
 */
function openCatalog({ providers, compats, index }) {
  /** @type {unknown[]} */
  const shared = [];
  /** @param {string} text */
  const unpack = (text) => {
    const rows = JSON.parse(text);
    for (const row of Object.values(rows))
      if ("compat" in row) row.compat = shared[row.compat] ??= JSON.parse(compats[row.compat]);
    return rows;
  };
  /** @type {Record<string, Record<string, unknown>>} */
  const models = {};
  for (const [name, text] of providers) {
    /** @type {unknown} */
    let rows;
    Object.defineProperty(models, name, { enumerable: true, get: () => (rows ??= unpack(text)) });
  }
  /** @param {[string, [string, string]][]} entries */
  const finder = (entries) => {
    const places = new Map(entries);
    /** @param {string} name */
    const get = (name) => {
      const place = places.get(name);
      return place && models[place[0]][place[1]];
    };
    return { get };
  };
  const openIndex = () => {
    const { exact, suffixAlias } = JSON.parse(index);
    return { exact: finder(exact), suffixAlias: finder(suffixAlias) };
  };
  return { models, openIndex };
}

/** @param {string} text Of an extension. */
const importsNothing = (text) => /^export default/m.test(text) && !/\b(import|require)\b|from\s*["'/]/.test(text);

/** @type {Record<string, [RegExp, string]>} */
const edits = {
  // `--model` would build the models of every provider, though all but one are switched off.
  "the list of all models": [
    /(?<=getAll\(\)\{)(?=return this\.#\w+\(\)\})/g,
    "const usable = this.getAvailable(); if (usable.length > 0) return usable;",
  ],
  "the model catalog": [/\{abliteration:\{"abliterated-model":.*?\}(?=\}\);)/gs, "roomhost.catalog.models"],
  "the index of like names": [
    /(\.flatMap\(\(e\)=>\w+\(e\)\),\w+\}function \w+\(\)\{return \w+\?\?=)\w+\(\w+\(\)\)/g,
    "$1roomhost.catalog.openIndex()",
  ],
  // OMP has Babel parse each extension, only to find its imports.
  "the analysis of an extension": [
    /\(e,t\)\{(?=[^{}]{0,80}try\{let \w+=\w+\?\.query\("SELECT source_type,)/g,
    '$& if (roomhost.importsNothing(e)) return { sourceType: "module", references: [] };',
  ],
  // It only has to let other events in, and it comes before a turn's first request.
  "the agent loop's 20 ms pause": [/(?<=\.sleepMs\?\?)\w+(?=\}async yieldIfDue)/g, "1"],
  // As the preload of the plain form does, which this program does not read.
  "the download of a newer catalog": [
    /await \w+\(\w+,\{method:"GET",[^{}]*\}\)(?=;if\(\w+\.status===304&&\w+\.hasPayload)/g,
    "new Response(null, { status: 403 })",
  ],
};

let source = fs.readFileSync(bundle, "utf8");
for (const [what, [pattern, replacement]] of Object.entries(edits)) {
  if (source.match(pattern)?.length !== 1) throw new Error(`cannot find ${what} in ${bundle}`);
  source = source.replace(pattern, replacement);
}
fs.writeFileSync("omp.js", `${source}\nimport * as roomhost from "./added.js";`);
fs.writeFileSync(
  "added.js",
  `export const catalog = (${openCatalog})(${JSON.stringify(packCatalog())});
  export const importsNothing = ${importsNothing};`,
);

// Only for local models, which are switched off.
const unused = ["@huggingface/*", "onnxruntime*", "fastembed"];
runBun(
  ...["build", "omp.js", "--outfile=omp", "--compile", "--bytecode", "--format=esm"],
  ...unused.map((name) => `--external=${name}`),
  // OMP starts copies of itself in the workspace, whose files must not run or set variables.
  ...["--no-compile-autoload-bunfig", "--no-compile-autoload-dotenv"],
  // Most of a start runs once, and compiling it to machine code costs more than it saves.
  "--compile-jit-policy=10",
);
for (const name of ["omp.js", "added.js"]) fs.rmSync(name);

// The program looks for its addon beside itself, and picks the one that suits the processor.
for (const name of fs.readdirSync(addons).filter((each) => each.endsWith(".node")))
  fs.symlinkSync(`${addons}/${name}`, name);
