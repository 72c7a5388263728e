// An MCP server on stdio that offers fixture-features.mjs in one era: "legacy" or "modern".
import { createHmac, randomBytes } from "node:crypto";
import { createInterface } from "node:readline";
import { RpcError, features, prompts, tools } from "./fixture-features.mjs";

const modern = process.argv[2] === "modern";
const key = (name) => `io.modelcontextprotocol/${name}`;
const serverInfo = { name: "fixture", version: "1" };
const capabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  logging: {},
  completions: {},
};

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

/** The ids of the requests that are being served. */
const serving = new Set();
/** The legacy era's one session. */
const session = { capabilities: {}, uris: new Set(), asked: new Map(), lastId: 0 };
/** The modern era's filters, by the id of their request. */
const listens = new Map();

function announce(method, params) {
  const changedList = /\/(\w+)\/list_changed/.exec(method)?.[1];
  if (!modern && (changedList || session.uris.has(params.uri))) send({ method, params });
  for (const [id, filter] of listens)
    if (filter[`${changedList}ListChanged`] || filter.resourceSubscriptions?.includes(params?.uri))
      send({ method, params: { ...params, _meta: { [key("subscriptionId")]: id } } });
}

const secret = randomBytes(32);
const seal = (text) => `${text}.${createHmac("sha256", secret).update(text).digest("hex")}`;

function answersIn(state) {
  if (state === undefined) return {};
  const text = state.slice(0, state.lastIndexOf("."));
  if (seal(text) !== state) throw new RpcError(-32602, "the requestState was changed");
  return JSON.parse(text);
}

class InputRequired {
  constructor(inputRequests, answers) {
    const requestState = seal(JSON.stringify(answers));
    this.result = { resultType: "input_required", inputRequests, requestState };
  }
}

/** What a feature can do while it serves one request. */
class Call {
  constructor({ _meta = {}, requestState, inputResponses }) {
    this.modern = modern;
    this.meta = _meta;
    this.capabilities = modern ? _meta[key("clientCapabilities")] : session.capabilities;
    this.answers = { ...answersIn(requestState), ...inputResponses };
  }

  announce = announce;
  notify = (method, params) => send({ method, params });
  /** How many requests are being served, this one included. */
  load = () => serving.size;
  watched = () => [
    ...session.uris,
    ...[...listens.values()].flatMap((filter) => filter.resourceSubscriptions ?? []),
  ];

  progress(progress, total) {
    const { progressToken } = this.meta;
    if (progressToken !== undefined)
      send({ method: "notifications/progress", params: { progressToken, progress, total } });
  }

  log(level, data) {
    if (!modern || this.meta[key("logLevel")])
      send({ method: "notifications/message", params: { level, data } });
  }

  /** Takes requests by key, and gives their results. A modern feature runs anew in each round. */
  async ask(requests) {
    const wanted = Object.entries(requests);
    for (const [, { method }] of wanted) {
      const capability = method.split("/")[0];
      if (this.capabilities[capability]) continue;
      const data = { requiredCapabilities: { [capability]: {} } };
      throw new RpcError(modern ? -32021 : -32600, `the client has no ${capability}`, data);
    }
    if (!modern) {
      const answered = wanted.map(async ([name, request]) => [name, await askClient(request)]);
      return Object.fromEntries(await Promise.all(answered));
    }
    const missing = wanted.filter(([name]) => !(name in this.answers));
    if (missing.length > 0) throw new InputRequired(Object.fromEntries(missing), this.answers);
    return this.answers;
  }
}

function askClient(request) {
  const id = session.lastId++;
  send({ id, ...request });
  return new Promise((resolve, reject) => session.asked.set(id, { resolve, reject }));
}

const legacyMethods = {
  initialize(params) {
    session.capabilities = params.capabilities;
    return { protocolVersion: "2025-11-25", capabilities, serverInfo };
  },
  ping() {},
  "logging/setLevel"() {},
  "resources/subscribe": ({ uri }) => void session.uris.add(uri),
  "resources/unsubscribe": ({ uri }) => void session.uris.delete(uri),
};

const modernMethods = {
  "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities }),
  "subscriptions/listen"({ notifications }, _, id) {
    serving.delete(id);
    listens.set(id, notifications);
    const params = { notifications, _meta: { [key("subscriptionId")]: id } };
    send({ method: "notifications/subscriptions/acknowledged", params });
    return new Promise(() => {});
  },
};

const listOf = (table) =>
  Object.entries(table).map(([name, { definition }]) => ({
    name,
    description: name,
    ...definition,
  }));

const use = (table) => (params, call) => {
  if (!Object.hasOwn(table, params.name)) throw new RpcError(-32602, `no ${params.name}`);
  return table[params.name].run(params.arguments ?? {}, call);
};

const methods = {
  ...(modern ? modernMethods : legacyMethods),
  ...features,
  "tools/list": () => ({ tools: listOf(tools) }),
  "tools/call": use(tools),
  "prompts/list": () => ({ prompts: listOf(prompts) }),
  "prompts/get": use(prompts),
};

function inThisEra(method, result) {
  if (!modern) return result;
  const hints = /list$|read$|discover$/.test(method) && { ttlMs: 1000, cacheScope: "public" };
  return {
    resultType: "complete",
    ...hints,
    ...result,
    _meta: { [key("serverInfo")]: serverInfo },
  };
}

async function outcomeOf(id, method, params) {
  try {
    if (!Object.hasOwn(methods, method)) throw new RpcError(-32601, `no method ${method}`);
    if (modern && !params._meta?.[key("clientCapabilities")])
      throw new RpcError(-32602, "no _meta");
    const call = new Call(params);
    return { result: inThisEra(method, (await methods[method](params, call, id)) ?? {}) };
  } catch (thrown) {
    if (thrown instanceof InputRequired) return thrown;
    if (!(thrown instanceof RpcError)) throw thrown;
    return { error: { code: thrown.code, message: thrown.message, data: thrown.data } };
  }
}

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params = {}, result, error } = JSON.parse(line);
  if (method === undefined) {
    const { resolve, reject } = session.asked.get(id);
    if (error) reject(new RpcError(error.code, error.message));
    else resolve(result);
  } else if (method === "notifications/cancelled") {
    serving.delete(params.requestId);
    listens.delete(params.requestId);
  } else if (id !== undefined) {
    serving.add(id);
    const outcome = await outcomeOf(id, method, params);
    if (serving.delete(id)) send({ id, ...outcome });
  }
});
