// Holds answers against the OpenAPI document. Every answer that any test gets passes through here.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import { inCheckout } from "../commands/scene.mjs";

/** What the build makes, and the node serves. */
export const descriptionText = readFileSync(inCheckout("build/node/openapi.json"), "utf8");

// A member that the document does not name is a fault too.
export const description = JSON.parse(descriptionText, (_, value) =>
  value?.properties ? { additionalProperties: false, ...value } : value,
);

export const operations = Object.entries(description.paths).flatMap(([path, item]) =>
  Object.entries(item)
    .filter(([key]) => key !== "parameters")
    .map(([method, operation]) => ({ ...operation, method: method.toUpperCase(), path })),
);

/** The operations that have been seen to succeed. */
export const exercised = new Set();

// Ajv picks a union's member by its const, and refuses a mapping.
const forAjv = (schema) =>
  JSON.parse(JSON.stringify(schema), (key, value) => (key === "mapping" ? undefined : key === "$ref" ? `api${value}` : value));

const ajv = new Ajv({ strict: false, validateSchema: false, validateFormats: false, discriminator: true });
ajv.addSchema({ components: forAjv(description.components) }, "api");
const validators = new Map();

function assertFits(schema, value) {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(forAjv(schema)));
  const fits = validators.get(schema);
  if (fits(value)) return;
  const faults = fits.errors.map((fault) => `${fault.instancePath} ${fault.message} ${JSON.stringify(fault.params)}`);
  assert.fail(`${JSON.stringify(value).slice(0, 2000)} is not as documented: ${faults.join("; ")}`);
}

const asserting = (name) => assertFits.bind(null, { $ref: `#/components/schemas/${name}` });

export const assertEvent = asserting("Event");
export const assertEntry = asserting("Entry");
export const assertSpec = asserting("RoomSpec");
export const assertWebhook = asserting("WebhookEvent");

/** By the name of each event of a journal's stream that is no entry. */
export const assertSignal = { delta: asserting("Delta"), synced: asserting("Synced"), pruned: asserting("Pruned") };

/** `sent` is the request's body. A spec that the node took must be a documented one, unless it was sent as text. */
export function assertAnswer(method, target, { status, headers, body }, sent) {
  const fits = (path) => new RegExp(`^${path.replace("{path}", "[^?]+").replace(/{\w+}/g, "[^/?]+")}(\\?|$)`).test(target);
  const operation = operations.find((each) => each.method === method && fits(each.path));
  const { responses } = description.components;
  const response =
    operation?.responses[status] ??
    (status >= 400 ? responses.Problem : assert.fail(`${method} ${target} is not documented to answer ${status}`));
  const { content = {} } = responses[response.$ref?.split("/").at(-1)] ?? response;
  const type = headers["content-type"]?.split(";")[0];
  assert(type ? type in content : Object.keys(content).length === 0, `${target} sent ${type}`);
  if (type?.endsWith("json")) assertFits(content[type].schema, body);
  if (status >= 400) return;
  exercised.add(operation.operationId);
  if (operation.operationId === "putRoom" && typeof sent === "object") assertSpec(JSON.parse(JSON.stringify(sent)));
}
