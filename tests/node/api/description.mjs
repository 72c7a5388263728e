// Holds answers against the OpenAPI document. Every answer that any test gets passes through here.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { inCheckout } from "../commands/scene.mjs";

// A member that the document does not name is a fault too.
export const description = JSON.parse(
  readFileSync(inCheckout("node/api/openapi.json"), "utf8"),
  (_, value) => (value?.properties ? { ...value, additionalProperties: false } : value),
);

export const operations = Object.entries(description.paths).flatMap(([path, item]) =>
  Object.entries(item)
    .filter(([key]) => key !== "parameters")
    .map(([method, operation]) => ({ ...operation, method: method.toUpperCase(), path })),
);

/** The operations that have been seen to succeed. */
export const exercised = new Set();

const ajv = new AjvJsonSchemaValidator();
const validators = new Map();

function assertFits(schema, value) {
  const key = JSON.stringify(schema);
  if (!validators.has(key))
    validators.set(key, ajv.getValidator({ ...schema, components: description.components }));
  const { valid, errorMessage } = validators.get(key)(value);
  assert(valid, `${JSON.stringify(value).slice(0, 2000)} is not as documented: ${errorMessage}`);
}

export const assertEvent = (event) => assertFits({ $ref: "#/components/schemas/Event" }, event);

export const assertEntry = (entry) => assertFits({ $ref: "#/components/schemas/Entry" }, entry);

export function assertAnswer(method, target, { status, headers, body }) {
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
  if (status < 400) exercised.add(operation.operationId);
}
