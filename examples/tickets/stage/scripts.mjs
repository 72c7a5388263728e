// What the scripted model does in place of thinking. It knows one ticket and one correction: the page's own.
import { readFileSync } from "node:fs";

/** @param {string} name */
const inShop = (name) => readFileSync(new URL(`shop/${name}`, import.meta.url), "utf8");
/** @param {string} tool @param {object} args */
const call = (tool, args) => `CALL ${tool} ${JSON.stringify(args)}`;

const fix = call("write", { path: "shipping.mjs", content: inShop("shipping.mjs").replace(">", ">=") });
const runTests = call("bash", { command: "node --test-reporter=spec shipping.test.mjs" });
const newTest = 'test("an order of exactly $50 ships free", () => assert.equal(shipping(5000), 0));\n';

const ticket = `
  NOTE I will start with the code that prices shipping.
  ${call("read", { path: "shipping.mjs" })}
  NOTE The comment says "from $50", but the code asks for more than $50. That is the bug.
  ${fix}
  NOTE Now I would like to run the tests.
  ${runTests}
  SAY An order of exactly $50 now ships free: the comparison in shipping.mjs left out the limit itself.`;

const correction = `
  NOTE You are right: no test covers the limit itself. I will add one.
  ${call("write", { path: "shipping.test.mjs", content: inShop("shipping.test.mjs") + newTest })}
  ${runTests}
  SAY An order of exactly $50 now ships free, and a new test holds it there.`;

/** @param {string} message */
export function scriptFor(message) {
  const unknown = "SAY I am a scripted model. I know only the ticket and the correction that the page suggests.";
  const script = /add a test/i.test(message) ? correction : /shipping/i.test(message) ? ticket : unknown;
  return `QUIET\nSTREAM 12 15\nUSAGE 4200 180\n${script}`;
}
