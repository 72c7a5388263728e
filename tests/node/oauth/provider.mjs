// An MCP server that wants OAuth tokens, and its authorization server on another origin. Both are
// strict, remember what they were sent, and can be bent by a test.
import assert from "node:assert/strict";
import { createHash, randomBytes, verify } from "node:crypto";
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { after } from "node:test";

const listeners = [];
after(() => {
  for (const server of listeners) {
    server.close();
    server.closeAllConnections();
  }
});

/** Serves `answer(request)`, which gives `[status, body, headers]`, or answers by itself. */
export async function serve(answer, { host = "127.0.0.1", tls } = {}) {
  const server = (tls ? https : http).createServer({ ...tls }, async (request, response) => {
    let text = "";
    for await (const piece of request) text += piece;
    const { pathname: path, searchParams } = new URL(request.url, "http://host");
    const { method, headers } = request;
    const form = Object.fromEntries(method === "GET" ? searchParams : new URLSearchParams(text));
    server.requests.push({ method, path, headers, text, form });
    const reply = await answer(server.requests.at(-1), response);
    if (!reply) return;
    response.writeHead(reply[0], { "content-type": "application/json", ...reply[2] });
    response.end(JSON.stringify(reply[1]));
  });
  Object.assign(server, { requests: [], dialled: 0 }).on("connection", () => server.dialled++);
  await once(server.listen(0, host), "listening");
  server.unref().port = server.address().port;
  server.origin = `${tls ? "https" : "http"}://${host}:${server.port}`;
  listeners.push(server);
  return server;
}

export async function freePort() {
  const spare = await serve(() => [404]);
  await new Promise((closed) => spare.close(closed));
  return spare.port;
}

/** Plays the person: consents, and gives the URL that their browser is sent back to. */
export async function consent(url) {
  const answer = await fetch(url, { redirect: "manual" });
  assert.equal(answer.status, 302, await answer.text());
  return new URL(answer.headers.get("location"));
}

export async function visit(url, options) {
  const answer = await fetch(url, options);
  return { status: answer.status, headers: answer.headers, text: await answer.text() };
}

/** `bend` may change the URL that the browser comes back to. */
export async function signIn(url, bend) {
  const back = await consent(url);
  bend?.(back);
  return visit(back);
}

export class Provider {
  /** Everything secret that it has given out. */
  secrets = [];
  clients = new Map();
  /** Each replaces members of that document. */
  resourceMetadata = {};
  metadata = {};
  tokenExtras = {};
  metadataPath = "/.well-known/oauth-authorization-server";
  /** When set, each may answer in place of that server. */
  beforeMcp;
  beforeToken;
  beforeAuthority;
  beforeResource;
  /** When set, it gives the grant of an access token that another authorization server made. */
  introspect;
  #codes = new Map();
  #access = new Map();
  #refresh = new Map();
  #stream;

  static async start({ authority, resource } = {}) {
    const provider = new Provider();
    provider.authority = await serve((request) => provider.#authorize(request), authority);
    provider.resource = await serve((...asked) => provider.#protect(...asked), resource);
    provider.issuer = provider.authority.origin;
    provider.url = `${provider.resource.origin}/mcp`;
    provider.metadataUrl = `${provider.resource.origin}/about`;
    return provider;
  }

  asked = (path) => this.authority.requests.filter((request) => request.path === path);
  grants = (type) => this.asked("/token").filter(({ form }) => form.grant_type === type);
  expireAccess = () => this.#access.clear();
  revokeAll = () => [this.#access, this.#refresh].forEach((tokens) => tokens.clear());

  aboutResource = () => ({
    resource: this.resource.origin,
    authorization_servers: [this.issuer],
    ...this.resourceMetadata,
  });

  aboutAuthority = () => ({
    issuer: this.issuer,
    authorization_endpoint: `${this.authority.origin}/authorize`,
    token_endpoint: `${this.authority.origin}/token`,
    registration_endpoint: `${this.authority.origin}/register`,
    code_challenge_methods_supported: ["S256"],
    authorization_response_iss_parameter_supported: true,
    ...this.metadata,
  });

  challenge(status, parameters) {
    const header = [
      "Basic realm=other",
      `Bearer ${parameters}, resource_metadata="${this.metadataUrl}"`,
    ];
    return [status, {}, { "www-authenticate": header }];
  }

  #secret(kind) {
    this.secrets.push(`${kind}-${randomBytes(12).toString("hex")}`);
    return this.secrets.at(-1);
  }

  async #protect(request, response) {
    const { path, method, headers, text } = request;
    const bent = this.beforeResource?.(request);
    if (bent) return bent;
    if (path === "/about") return [200, this.aboutResource()];
    const token = headers.authorization?.replace("Bearer ", "");
    const grant = this.#access.get(token) ?? (await this.introspect?.(token));
    if (!grant) return this.challenge(401, 'scope="read"');
    if (path === "/sse") {
      this.#stream = response.writeHead(200, { "content-type": "text/event-stream" });
      return void response.write("event: endpoint\ndata: /messages\n\n");
    }
    if (method !== "POST") return [405];
    const message = JSON.parse(text);
    const reply = (await this.beforeMcp?.(message, request)) ?? this.#answer(message, grant);
    if (path !== "/messages" || reply[0] !== 200) return reply;
    this.#stream.write(`data: ${JSON.stringify(reply[1])}\n\n`);
    return [202];
  }

  #answer({ id, method, params }, { scope, person }) {
    if (id === undefined) return [202];
    if (params?.name === "write" && !scope.split(" ").includes("write"))
      return this.challenge(403, 'error="insufficient_scope", scope="write"');
    const result = {
      initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} } },
      "tools/list": { tools: ["whoami", "write"].map((name) => ({ name, inputSchema: {} })) },
      "tools/call": { content: [{ type: "text", text: `${person}: ${scope}` }] },
    }[method];
    const error = { code: -32601, message: "no such method" };
    return [200, { jsonrpc: "2.0", id, ...(result ? { result } : { error }) }];
  }

  async #authorize(request) {
    const { path, form, text } = request;
    const bent = this.beforeAuthority?.(request);
    if (bent) return bent;
    if (path === this.metadataPath) return [200, this.aboutAuthority()];
    if (path === "/register") {
      const client = { client_id: `client-${this.clients.size}`, ...JSON.parse(text) };
      client.client_secret = this.#secret("secret");
      client.token_endpoint_auth_method = "client_secret_post";
      this.clients.set(client.client_id, client);
      return [201, client];
    }
    if (path === "/authorize") return this.#consent(form);
    if (path === "/token") return (await this.beforeToken?.(request)) ?? this.#grant(request);
    return [404];
  }

  #consent(form) {
    if (!this.clients.get(form.client_id)?.redirect_uris.includes(form.redirect_uri))
      return [400, "unknown client or redirect_uri"];
    const code = this.#secret("code");
    this.#codes.set(code, { ...form, person: `person ${this.asked("/authorize").length}` });
    const query = new URLSearchParams({ code, state: form.state, iss: this.issuer });
    return [302, "", { location: `${form.redirect_uri}?${query}` }];
  }

  #authenticate({ headers, form }) {
    const basic = headers.authorization && atob(headers.authorization.slice(6));
    const [id, secret] = basic?.split(":").map(decodeURIComponent) ?? [
      form.client_id,
      form.client_secret,
    ];
    const client = this.clients.get(id);
    if (!client?.publicKey) return client?.client_secret === secret && client;
    const [head, body, signature] = form.client_assertion.split(".");
    const [{ alg }, claims] = [head, body].map((part) =>
      JSON.parse(Buffer.from(part, "base64url")),
    );
    const key = { key: client.publicKey, dsaEncoding: "ieee-p1363" };
    const digest = alg === "EdDSA" ? null : `sha${alg.slice(2)}`;
    const signed = verify(
      digest,
      Buffer.from(`${head}.${body}`),
      key,
      Buffer.from(signature, "base64url"),
    );
    const fresh = claims.exp * 1000 > Date.now() && claims.jti;
    return (
      signed &&
      fresh &&
      alg === client.alg &&
      claims.sub === id &&
      claims.aud === this.issuer &&
      client
    );
  }

  #grant(request) {
    const { form } = request;
    // RFC 6749 allows one form of authentication, and some servers count the id alone as one.
    if (request.headers.authorization && (form.client_id || form.client_secret))
      return [400, { error: "invalid_request" }];
    const client = this.#authenticate(request);
    if (!client) return [401, { error: "invalid_client", error_description: request.text }];
    const spend = (tokens, key) => [tokens.get(key), tokens.delete(key)][0];
    const grant = {
      authorization_code: () => {
        const asked = spend(this.#codes, form.code);
        const proof = createHash("sha256").update(form.code_verifier).digest("base64url");
        return asked?.code_challenge === proof && asked.redirect_uri === form.redirect_uri && asked;
      },
      refresh_token: () => spend(this.#refresh, form.refresh_token),
      client_credentials: () => ({ ...form, client_id: client.client_id, person: "machine" }),
    }[form.grant_type]();
    if (grant?.client_id !== client.client_id || form.resource !== this.resource.origin)
      return [400, { error: "invalid_grant" }];
    const tokens = { access_token: this.#secret("access"), refresh_token: this.#secret("refresh") };
    this.#access.set(tokens.access_token, grant);
    this.#refresh.set(tokens.refresh_token, grant);
    return [200, { token_type: "Bearer", expires_in: 3600, ...tokens, ...this.tokenExtras }];
  }
}
