// The demo's last part: a node is killed during a tool call, and the next one finishes the turn.
import { join } from "node:path";
import { withNode } from "../support/node.mjs";
import { listen, serveTools } from "../support/stand-in.mjs";

/** @param {boolean} holds @param {string} what */
function claim(holds, what) {
  if (!holds) throw new Error(`it is not true that ${what}`);
  console.log(`  ok  ${what}`);
}

/** @param {Record<string, any>} entry */
function describe({ seq, type, ...entry }) {
  const { prompt, name, outcome, code, status, text, generation } = entry;
  const detail = prompt ?? name ?? outcome ?? code ?? status ?? text ?? (generation && `in generation ${generation}`);
  return `      ${String(seq).padStart(5)}  ${type} ${String(detail ?? "").slice(0, 90)}`;
}

console.log("\n6. A node is killed while its agent charges a card, and another takes its place.");
let charges = 0;
let onCharge = () => {};
const charge = () => {
  ++charges;
  onCharge();
  return "charged";
};
const bank = await listen((request, response) => serveTools(request, response, { charge }));

await withNode(new URL("roomhost.json", import.meta.url), { BANK_URL: bank }, async (node) => {
  const room = "/v1/rooms/shop";
  await node.ask("PUT", room, { workspace: join(node.folder, "shop") });
  const prompt = () => node.ask("POST", `${room}/turns`, { prompt: 'CALL charge {"cents":500}' }, { "idempotency-key": "order-1" });
  const replaced = new Promise((resolve) => (onCharge = () => resolve(node.killAndReplace())));
  claim(await prompt().then(() => false, () => charges === 1), "the bank took the money, and the node died before it heard so");
  await replaced;

  const outcome = await (await prompt()).json();
  const { entries } = await (await node.ask("GET", `${room}/journal`)).json();
  console.log(entries.map(describe).join("\n"));
  claim(outcome.turn === 1 && outcome.status === "completed", "the next node finished the same turn");
  claim(outcome.text.includes("outcome_unknown"), "the model asked again, and was told that the call may have run");
  claim(charges === 1, "the card was charged once");
});
console.log("\nEvery claim held. For a real model, see docs/agent.md.");
