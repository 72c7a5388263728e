// Signing in at a real OpenID Connect provider, npm's oidc-provider, with its own login pages.
import assert from "node:assert/strict";
import { test } from "node:test";
import OpenIdProvider from "oidc-provider";
import { serve, visit } from "./provider.mjs";
import { answerOf, login, withProvider } from "./terminal.mjs";

/** Makes it the authorization server of `provider`'s MCP server. */
async function startOpenId(provider, settings) {
  const server = await serve(() => [404]);
  const openId = new OpenIdProvider(server.origin, {
    features: {
      registration: { enabled: true },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: "read write" }) },
    },
    ...settings,
  });
  server.removeAllListeners("request").on("request", openId.callback());
  provider.issuer = server.origin;

  const seen = { grants: [], clients: [] };
  openId.on("grant.success", ({ oidc }) => seen.grants.push(oidc.params.grant_type));
  openId.on("registration_create.success", (_, client) => seen.clients.push(client.metadata()));
  let latest;
  provider.introspect = async (value) => {
    const token = await openId.AccessToken.find(value);
    if (token?.aud !== provider.resource.origin) return;
    latest = token;
    return { person: token.accountId, scope: token.scope };
  };
  return { ...seen, expireAccess: () => latest.destroy() };
}

/** A browser with cookies, whose person submits each form that it is shown. */
async function browse(start) {
  const cookies = new Map();
  let [url, body] = [new URL(start)];
  while (url.origin === new URL(start).origin) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const method = body ? "POST" : "GET";
    const page = await visit(url, { method, body, headers, redirect: "manual" });
    assert(page.status < 400, page.text);
    const given = page.headers.get("set-cookie") ?? "";
    for (const [cookie, name] of given.matchAll(/\b(_[\w.]+)=[^;]*/g)) cookies.set(name, cookie);
    const prompt = /name="prompt" value="(\w+)"/.exec(page.text)?.[1];
    body = prompt && new URLSearchParams({ prompt, login: "ann", password: "any" });
    if (!prompt) url = new URL(page.headers.get("location"), url);
  }
  return visit(url);
}

async function signInAndRefresh(scene, openId) {
  await login(scene, browse);
  assert.equal(await answerOf(scene), "ann: read");
  await openId.expireAccess();
  assert.equal(await answerOf(scene), "ann: read");
  assert.deepEqual(openId.grants, ["authorization_code", "refresh_token"]);
  return openId.clients.map((client) => [client.token_endpoint_auth_method, client.scope]);
}

test(
  "a sign-in gets a refresh token, though a resource's scope cannot be registered",
  withProvider(async (scene, provider) => {
    const openId = await startOpenId(provider);
    assert.deepEqual(await signInAndRefresh(scene, openId), [["none", undefined]]);
  }),
);

test(
  "a client that needs a secret is registered with its scopes and offline_access",
  withProvider(async (scene, provider) => {
    const openId = await startOpenId(provider, {
      scopes: ["openid", "offline_access", "read"],
      clientAuthMethods: ["client_secret_basic", "client_secret_post"],
    });
    assert.deepEqual(await signInAndRefresh(scene, openId), [
      ["client_secret_post", "offline_access read"],
    ]);
  }),
);
