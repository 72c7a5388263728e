// Runs the official conformance suite against the program $ROOMHOST: as a server, with the fixture
// server behind it, and as a client, through client-driver.mjs.
//
//   run.mjs [server|client] [SCENARIO...]
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { inCheckout } from "../node/commands/scene.mjs";
import { withNode } from "../node/api/node.mjs";
import { fixtureServer } from "./fixture-room.mjs";

const suiteFolder = inCheckout("node_modules/@modelcontextprotocol/conformance");
const revisions = ["2025-11-25", "2026-07-28"];
/** The suite's revision and the fixture's era. Modern scenarios expect the server's own input keys. */
const pairings = [
  ["2025-11-25", "legacy"],
  ["2025-11-25", "modern"],
  ["2026-07-28", "modern"],
];
/** The suite does not score these, but they must pass here. */
const alsoRequired = {
  "server 2025-11-25": ["server-session-lifecycle", "json-schema-2020-12"],
  "server 2026-07-28": [
    "json-schema-2020-12",
    "http-header-validation",
    "http-custom-header-server-validation",
  ],
  "client 2025-11-25": ["auth/client-credentials-basic", "auth/client-credentials-jwt"],
  "client 2026-07-28": ["auth/client-credentials-basic", "auth/client-credentials-jwt"],
};

const words = process.argv.slice(2);
const side = ["server", "client"].includes(words[0]) ? words.shift() : undefined;
const chosen = (scenario) => words.length === 0 || words.includes(scenario);

function required(role, revision) {
  const sets = readFileSync(`${suiteFolder}/requirements/${revision}.yaml`, "utf8");
  const [, list] = new RegExp(`^${role}:\\n((?: .*\\n)+)`, "m").exec(sets);
  return [...list.matchAll(/^ +- (\S+)/gm)].map(([, scenario]) => scenario);
}

/** The suite needs Node 22, or the pinned Bun. */
function runSuite(scene, ...args) {
  const preload = inCheckout("tests/conformance/on-loopback.mjs");
  return scene
    .spawn("bun", ["--preload", preload, `${suiteFolder}/dist/index.js`, ...args])
    .ended();
}

/** The suite cannot send a token. This adds the room's, and passes all else on as it is. */
async function frontOf(node, room) {
  const front = createServer((asked, answer) => {
    const headers = { ...asked.headers, authorization: `Bearer ${room.token}` };
    const onward = request(`${node.url}${room.path}/mcp`, { method: asked.method, headers });
    onward.on("error", () => answer.destroy());
    onward.on("response", (got) => {
      answer.writeHead(got.statusCode, got.headers).flushHeaders();
      got.on("error", () => answer.destroy()).pipe(answer);
    });
    answer.on("close", () => answer.writableFinished || onward.destroy());
    asked.pipe(onward);
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  return front;
}

/** What went wrong in a server scenario, by its saved checks. A warning counts. */
function faultsIn(results, scenario) {
  const folder = readdirSync(results).find(
    (name) => name.replace(/-\d{4}-\d\d-\d\dT.*/, "") === `server-${scenario}`,
  );
  if (!folder) return ["it did not run"];
  const checks = JSON.parse(readFileSync(`${results}/${folder}/checks.json`, "utf8"));
  if (!checks.some(({ status }) => status === "SUCCESS"))
    checks.push({ status: "FAILURE", id: "no check passed" });
  return checks
    .filter(({ status }) => status === "FAILURE" || status === "WARNING")
    .map(({ id, errorMessage = "" }) => `${id}: ${errorMessage}`);
}

let scenariosRun = 0;

function report(title, outcomes) {
  const failed = outcomes.filter(([, faults]) => faults.length > 0);
  if (outcomes.length > 0)
    console.log(`${title}: ${outcomes.length - failed.length} of ${outcomes.length} pass`);
  for (const [scenario, faults] of failed)
    console.log(`  FAILED ${scenario}\n${faults.join("\n").replace(/^/gm, "    ")}`);
  if (failed.length > 0) process.exitCode = 1;
  scenariosRun += outcomes.length;
}

async function testAsServer(node, scene, revision, era) {
  const [scored, unscored] = [required("server", revision), alsoRequired[`server ${revision}`]].map(
    (scenarios) => scenarios.filter(chosen),
  );
  if (scored.length + unscored.length === 0) return;
  const room = await node.room(`${revision}-${era}`, {
    mcpServers: { fixture: fixtureServer(era) },
  });
  // Some checks wait for less than a second.
  await node.post(`${room.path}/start`);
  const front = await frontOf(node, room);
  const results = scene.path(`results-${revision}-${era}`);
  const url = `http://127.0.0.1:${front.address().port}/mcp`;
  await runSuite(scene, "server", "--url", url, "--requirements", revision, "-o", results);
  front.close().closeAllConnections();
  const outcomes = (scenarios) => scenarios.map((each) => [each, faultsIn(results, each)]);
  report(`server ${revision}, before a ${era} server`, outcomes(scored));
  report("  and of those that the suite does not score", outcomes(unscored));
}

/** One run each: a run of many starts all at once, and overlooks how the driver exits. */
async function testAsClient(scene, revision) {
  const driver = ["--command", `node ${inCheckout("tests/conformance/client-driver.mjs")}`];
  async function outcomesOf(scenarios) {
    const outcomes = [];
    for (const scenario of scenarios.filter(chosen)) {
      const which = ["--scenario", scenario, "--spec-version", revision, "--force"];
      const { status, stderr } = await runSuite(scene, "client", ...driver, ...which);
      outcomes.push([scenario, status === 0 ? [] : [stderr]]);
    }
    return outcomes;
  }
  const scored = await outcomesOf(required("client", revision));
  const unscored = await outcomesOf(alsoRequired[`client ${revision}`]);
  report(`client ${revision}`, scored);
  report("  and of those that the suite does not score", unscored);
}

await withNode({}, async (node, scene) => {
  if (side !== "client")
    for (const [revision, era] of pairings) await testAsServer(node, scene, revision, era);
  if (side !== "server") await Promise.all(revisions.map((each) => testAsClient(scene, each)));
})();

if (scenariosRun === 0) {
  console.error(`no required scenario is named ${words.join(" or ")}`);
  process.exitCode = 2;
}
