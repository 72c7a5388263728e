// The OpenAPI document itself.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Validator } from "@seriousme/openapi-schema-validator";
import Ajv from "ajv/dist/2020.js";
import { inCheckout } from "../commands/scene.mjs";
import { assertEntry, assertSpec, assertWebhook, description, descriptionText } from "./description.mjs";
import { withNode } from "./node.mjs";

const { schemas } = description.components;

test(
  "the node serves the document that its answers are held against and it is valid OpenAPI 3.1",
  withNode({}, async (node) => {
    const { text, body } = await node.ask("GET", "/openapi.json");
    assert.equal(text, descriptionText);
    const validator = new Validator();
    assert.deepEqual(await validator.validate(body), { valid: true });
    assert.equal(validator.version, "3.1");
    // OpenAPI's own schema takes any object for a JSON Schema.
    const ajv = new Ajv();
    for (const [name, schema] of Object.entries(body.components.schemas))
      assert(ajv.validateSchema(schema), `${name}: ${ajv.errorsText()}`);
    for (const [, ref] of text.matchAll(/"\$ref" : "(.*)"/g)) assert.match(ref, /^#\/components\/\w+\/\w+$/);
  }),
);

test("each union's mapping names its members by their types", () => {
  for (const { oneOf, discriminator } of [schemas.Entry, schemas.Event, schemas.WebhookEvent]) {
    const members = oneOf.map(({ $ref }) => [schemas[$ref.split("/").at(-1)].properties.type.const, $ref]);
    assert.deepEqual(discriminator.mapping, Object.fromEntries(members));
  }
});

test("a spec has the config's keys for a room", () => {
  const config = JSON.parse(readFileSync(inCheckout("config/schema.json"), "utf8")).properties;
  const keys = Object.keys(config).filter((key) => key !== "node" && key !== "workspaceRoot");
  assert.deepEqual(Object.keys(schemas.RoomSpec.properties), keys.sort());
  assert.deepEqual(Object.keys(schemas.LimitsSpec.properties), Object.keys(config.limits.properties).sort());

  const workspace = "w";
  assertSpec({ workspace, agent: { approval: { ask: ["bash"] } }, mcpServers: { s: { command: ["a", 1] } } });
  for (const wrong of [{ agent: { kind: "${KIND}" } }, { limits: { tolls: 1 } }, { mcpServers: { s: { url: 1 } } }])
    assert.throws(() => assertSpec({ workspace, ...wrong }), /not as documented/);
});

test("an entry and its webhook have only the members of their type", () => {
  const place = { seq: 1, time: "2026-01-01T00:00:00.000Z", turn: 1, type: "tool.ended" };
  const entry = { ...place, id: "1.1", outcome: "ok", durationMs: 1, result: '{"con', cut: { result: 99 } };
  assertEntry(entry);
  assert.throws(() => assertEntry({ ...entry, text: "of a message" }), /not as documented/);

  const body = (data) => ({ type: place.type, timestamp: place.time, data: { ...data, room: "a", labels: {} } });
  assertWebhook(body(entry));
  assertWebhook(body({ ...place, id: "1.1", outcome: "ok", erased: true }));
  for (const wrong of [body({ ...entry, erased: true }), { ...body(entry), type: "message" }])
    assert.throws(() => assertWebhook(wrong), /not as documented/);
});
