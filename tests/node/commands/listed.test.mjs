// Whatever one server lists, the official SDK's clients take the room's lists.
import { Client as ClientV2 } from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { dice } from "./dice.mjs";
import { Scene, inCheckout, program, until } from "./scene.mjs";

const scenario = (name, body) => test(name, Scene.play(body));
const identity = { name: "test", version: "1" };
const clients = [
  () => new Client(identity),
  () => new ClientV2(identity),
  () => new ClientV2(identity, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
];

/** Gives the room one server with these lists. An item that is a string is its JSON text. */
function offer(scene, lists, more) {
  const spelt = (item) => (typeof item === "string" ? item : JSON.stringify(item));
  const texts = Object.entries(lists).map(([name, items]) => [name, items.map(spelt)]);
  writeFileSync(scene.path("lists.json"), JSON.stringify(Object.fromEntries(texts)));
  const args = [inCheckout("tests/peers/quirky-server.mjs"), "--lists", scene.path("lists.json")];
  const s = { command: "node", args, prefix: false, ...more?.server };
  scene.configure({ mcpServers: { s }, ...more?.config });
}

/** Runs `body` with a client, and gives what it gave and all that the room has warned of. */
async function asClient(scene, client, body) {
  const launch = { command: program, args: ["stdio"], cwd: scene.workspace, env: scene.env };
  const transport = new StdioClientTransport({ ...launch, stderr: "pipe" });
  let warnings = "";
  transport.stderr.on("data", (text) => (warnings += text));
  await client.connect(transport);
  const outcome = await body(client).finally(() => client.close());
  await until(
    () => "the room to close",
    () => scene.processes().length === 0,
  );
  return [outcome, warnings];
}

const object = (more) => ({ type: "object", ...more });
const LEFT_OUT = Symbol("left out");
const WARNS = true;

// Each row has the members as they are listed, what a client gets, and whether a warning is due.
const toolRows = [
  [{ inputSchema: {} }, {}],
  [{ inputSchema: undefined }, {}],
  [{ inputSchema: null }, {}],
  [{ inputSchema: true }, {}],
  [{ inputSchema: [] }, {}],
  [{ inputSchema: { type: ["object", "null"], properties: null, required: null } }, {}],
  [{ inputSchema: { type: null, $schema: null } }, {}],
  [{ inputSchema: { $ref: "#/$defs/a" } }, { inputSchema: object({ $ref: "#/$defs/a" }) }],
  [
    { inputSchema: { properties: { a: true, b: false }, required: "a" } },
    { inputSchema: object({ properties: { a: {}, b: { not: {} } }, required: ["a"] }) },
  ],
  [
    { inputSchema: object({ properties: [], required: true }) },
    { inputSchema: object({ properties: {}, required: [] }) },
  ],
  [{ title: null, outputSchema: null, annotations: null, icons: null, _meta: null }, {}],
  [{ execution: { taskSupport: 7 } }, {}],
  [
    { annotations: { readOnlyHint: "true", title: null }, icons: [{ src: "a", sizes: "8x8" }] },
    { annotations: { readOnlyHint: true }, icons: [{ src: "a", sizes: ["8x8"] }] },
  ],
  [{ title: 7, icons: ["a.png"], _meta: "x", annotations: 7, outputSchema: "x" }, {}, WARNS],
  [{ annotations: { readOnlyHint: "maybe" } }, { annotations: {} }, WARNS],
  [{ icons: [{ src: "a", theme: "blue" }] }, { icons: [{ src: "a" }] }, WARNS],
  [{ inputSchema: "object" }, LEFT_OUT, WARNS],
  [{ inputSchema: false }, LEFT_OUT, WARNS],
  [{ inputSchema: { type: "string" } }, LEFT_OUT, WARNS],
  [{ inputSchema: object({ properties: { a: "string" } }) }, LEFT_OUT, WARNS],
  [{ inputSchema: object({ required: [1] }) }, LEFT_OUT, WARNS],
];

const promptRows = [
  [{ description: null, arguments: null, title: null }, {}],
  [
    { arguments: [{ name: "a", description: null, required: "true" }] },
    { arguments: [{ name: "a", required: true }] },
  ],
  [{ description: 7 }, {}, WARNS],
  [{ arguments: [{ description: "no name" }] }, LEFT_OUT, WARNS],
  [{ arguments: "a" }, LEFT_OUT, WARNS],
];

const dated = (lastModified) => ({ annotations: { lastModified } });
const resourceRows = [
  [{ name: undefined, mimeType: null, annotations: null }, {}],
  [{ annotations: { audience: "user" } }, { annotations: { audience: ["user"] } }],
  [dated("2024-02-29T23:59:59.25+05:30"), dated("2024-02-29T23:59:59.25+05:30")],
  [dated("2025-02-29T00:00:00Z"), { annotations: {} }, WARNS],
  [dated("2025-01-01T00:00:00"), { annotations: {} }, WARNS],
  [{ annotations: { priority: 5, audience: ["all"] } }, { annotations: {} }, WARNS],
  [{ size: "big", mimeType: 7 }, {}, WARNS],
];

const kinds = [
  ["tools", "listTools", toolRows, (name) => ({ name, description: "d", inputSchema: object() })],
  ["prompts", "listPrompts", promptRows, (name) => ({ name })],
  ["resources", "listResources", resourceRows, (name) => ({ name, uri: name })],
  [
    "resourceTemplates",
    "listResourceTemplates",
    resourceRows,
    (name) => ({ name, uriTemplate: name }),
  ],
];

scenario("[C2] a definition is mended, or left out with a warning", async (scene) => {
  const nameOf = (list, row) => `${list}-${`${row}`.padStart(2, "0")}`;
  const listed = kinds.map(([list, , rows, plain]) => [
    list,
    [...rows.map(([members], row) => ({ ...plain(nameOf(list, row)), ...members })), {}, "7"],
  ]);
  offer(scene, Object.fromEntries(listed));

  for (const makeClient of clients) {
    const [results, warnings] = await asClient(scene, makeClient(), (client) =>
      Promise.all(kinds.map(([, method]) => client[method]())),
    );
    kinds.forEach(([list, , rows, plain], kind) => {
      const wanted = rows.flatMap(([, members], row) =>
        members === LEFT_OUT ? [] : [{ ...plain(nameOf(list, row)), ...members }],
      );
      assert.deepEqual(results[kind][list], wanted);
      rows.forEach(([, , warns = false], row) =>
        assert.equal(warnings.includes(`"${nameOf(list, row)}"`), warns, nameOf(list, row)),
      );
    });
    assert.match(warnings, /server "s" lists a tool with no name, which is left out/);
  }
});

scenario("[C2] what only JavaScript reads wrongly does not reach it", async (scene) => {
  const tools = [
    '{"name":"twice","title":"t","inputSchema":{"type":"object","type":"string"},"title":7}',
    '{"name":"infinite","inputSchema":{"type":"object","properties":{"a":{"maximum":1e999}}}}',
  ];
  offer(scene, { tools });
  for (const makeClient of clients) {
    const [listed] = await asClient(scene, makeClient(), (client) => client.listTools());
    assert.deepEqual(
      listed.tools.map(({ name, title }) => [name, title]),
      [["twice", "t"]],
    );
  }
});

/** Those of the schemas that the first SDK's client is shown, when each is a tool's. */
async function shownOf(scene, schemas) {
  const tools = schemas.map((outputSchema, i) => ({ name: `${i}`, outputSchema }));
  const limits = { tools: 10_000, toolsPerServer: 10_000, catalogBytes: 8 << 20 };
  offer(scene, { tools }, { config: { limits } });
  const [listed] = await asClient(scene, new Client(identity), (client) => client.listTools());
  assert.equal(listed.tools.length, schemas.length);
  listed.tools.sort((a, b) => a.name - b.name);
  return listed.tools.flatMap((tool) => tool.outputSchema ?? []);
}

const holding = (a, more) => object({ properties: { a }, ...more });

scenario("[C2] an outputSchema stays only if the SDK can compile it", async (scene) => {
  const node = holding({ $ref: "#/$defs/a~1b%20c" });
  const sound = [
    holding({ $ref: "#" }, { $id: "https://a.example/s.json", $defs: { unused: { id: 1 } } }),
    { ...node, $defs: { "a/b c": node } },
    holding({ $ref: "#here" }, { $defs: { b: { $anchor: "here" } } }),
    holding({ $id: "#/properties/a", type: "string", nullable: true, default: { id: 1 } }),
    object({ properties: { id: {}, type: {}, $ref: {} }, "x-own": { pattern: "(" } }),
    holding({ pattern: "^(?<y>\\d{4})-[\\w.\\-]+?(?!x)\\p{L}\\u00e9[é-ü]\\k<y>\\1$" }),
    holding({ oneOf: Array.from({ length: 300 }, (_, i) => ({ const: i })) }),
  ];
  const unsound = [
    holding({ $ref: "#/$defs/absent" }),
    holding({ $ref: "https://a.example/other.json" }),
    holding({ $ref: "#/$defs/b" }, { $defs: { b: { $ref: "#/$defs/b" } } }),
    holding({ $id: "https://a.example/s.json" }),
    holding({ type: "int" }),
    holding({ nullable: true }),
    holding({ enum: [] }),
    holding({ id: "a" }),
    holding({ type: "string", required: true }),
    holding({ minimum: 0, exclusiveMinimum: true }),
    holding({ patternProperties: { "(?P<a>b)": { type: "string" } } }),
    ...["\\_", "(?i)a", "[\\w-.]", "a{", "\\Z", "[z-a]"].map((pattern) => holding({ pattern })),
    holding({ oneOf: Array.from({ length: 5000 }, (_, i) => ({ const: i })) }),
  ];
  const validator = new AjvJsonSchemaValidator();
  validator.getValidator(sound[0]);
  for (const schema of unsound)
    assert.throws(() => validator.getValidator(schema), Error, JSON.stringify(schema));
  assert.deepEqual(await shownOf(scene, [...sound, ...unsound]), sound);
});

scenario("[C2] random patterns are judged as JavaScript judges them", async (scene) => {
  const pieces = String.raw`a z é - - ^ $ | . * + ? { } {2} {2,} {3,1} ( ( ) ) [ [ ] ] (?: (?= (?<!
    (?<n> \k<n> \1 \0 1 \d \b \B \- \. \_ \n \x4 \x41 \u0041 \u{110000} \p{L} \p{X} \ `.split(/\s+/);
  const below = dice(1);
  const patterns = Array.from({ length: 1500 }, () =>
    Array.from({ length: 1 + below(4) }, () => pieces[below(pieces.length)]).join(""),
  );
  const isValid = (pattern) => {
    try {
      return Boolean(new RegExp(pattern, "u"));
    } catch {
      return false;
    }
  };
  const shown = await shownOf(
    scene,
    patterns.map((pattern) => holding({ pattern })),
  );
  assert.deepEqual(
    shown.map((schema) => schema.properties.a.pattern),
    patterns.filter(isValid),
  );
});

scenario("[C1] tools are counted after the filters", async (scene) => {
  const tools = Array.from({ length: 300 }, (_, i) => ({ name: `t${i}` }));
  const filters = [
    { server: { includeTools: ["t7", "t299"] } },
    { config: { toolPolicy: { allow: ["s/t7", "s/t299"] } } },
  ];
  for (const filter of filters) {
    offer(scene, { tools: [...tools, { name: "x".repeat(300) }] }, filter);
    const [listed] = await asClient(scene, new Client(identity), (client) => client.listTools());
    assert.deepEqual(
      listed.tools.map(({ name }) => name),
      ["t299", "t7"],
    );
  }
});
