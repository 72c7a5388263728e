// Authorization servers that people have, each played by the provider as its source, its manual or
// its users describe it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertExit } from "../commands/scene.mjs";
import { freePort, serve, signIn } from "./provider.mjs";
import { answerOf, beginLogin, login, withProvider } from "./terminal.mjs";

const bothWays = ["client_secret_post", "client_secret_basic"];
const lastConsent = (provider) => provider.asked("/authorize").at(-1).form;

/** The sign-in outlasts its access token. */
async function assertRefreshes(scene, provider, answer) {
  provider.expireAccess();
  assert.equal(await answerOf(scene), answer);
}

/** Registers a client by hand, and gives the `oauth` settings for it. */
async function clientAt(provider) {
  const redirectUrl = `http://127.0.0.1:${await freePort()}/callback`;
  const client = { client_id: "ours", client_secret: "s3cret", redirect_uris: [redirectUrl] };
  provider.clients.set("ours", { ...client, scope: "read" });
  return { clientId: "ours", clientSecret: "s3cret", redirectUrl };
}

/** It lists Basic but reads the id from the body, and holds a client to its registered scopes. */
function playPythonSdk(provider) {
  provider.metadata.token_endpoint_auth_methods_supported = bothWays;
  provider.beforeAuthority = ({ path, form, text }) => {
    if (path === "/register") {
      const client_id = `client-${provider.clients.size}`;
      provider.clients.set(client_id, { ...JSON.parse(text), client_id, client_secret: "s3cret" });
      return [201, provider.clients.get(client_id)];
    }
    if (path === "/token" && !form.client_id)
      return [401, { error: "unauthorized_client", error_description: "Missing client_id" }];
    const registered = provider.clients.get(form.client_id)?.scope?.split(" ") ?? [];
    if (path === "/authorize" && form.scope.split(" ").some((each) => !registered.includes(each)))
      return [400, { error: "invalid_scope" }];
  };
}

test(
  "the Python SDK gets the secret in the body and a client for each set of scopes",
  withProvider(async (scene, provider, configure) => {
    playPythonSdk(provider);
    // With one redirect URL, a client can be used again.
    configure({ oauth: { redirectUrl: (await clientAt(provider)).redirectUrl } });
    await login(scene);
    await assertRefreshes(scene, provider, "person 1: read");
    await login(scene);
    assertExit(await scene.run("call", "crm__write"), 1, /more scopes/);
    await login(scene);
    assert.equal(await answerOf(scene, "write"), "person 3: read write");
    const registered = provider.asked("/register").map(({ text }) => JSON.parse(text));
    assert.deepEqual(
      registered.map((client) => [client.token_endpoint_auth_method, client.scope]),
      [
        ["client_secret_post", "read"],
        ["client_secret_post", "read write"],
      ],
    );
  }),
);

test(
  "a configured secret goes in the body once Basic is refused, and never in both",
  withProvider(async (scene, provider, configure) => {
    const oauth = await clientAt(provider);
    const usedBasic = () =>
      provider.authority.requests
        .splice(0)
        .flatMap(({ path, headers }) => (path === "/token" ? [!!headers.authorization] : []));
    provider.metadata.token_endpoint_auth_methods_supported = bothWays;
    configure({ oauth });
    await login(scene);
    assert.deepEqual(usedBasic(), [true]);

    playPythonSdk(provider);
    await login(scene);
    await assertRefreshes(scene, provider, "person 1: read");
    assert.deepEqual(usedBasic(), [true, false, false]);

    configure({ oauth: { ...oauth, grant: "client_credentials", clientSecret: "wrong" } });
    assertExit(await scene.run("tools"), 1, /HTTP 401: invalid_client/);
    assert.deepEqual(usedBasic().slice(0, 2), [true, false]);
  }),
);

test(
  "a client is registered without a secret where it may be, and else as is listed",
  withProvider(async (scene, provider) => {
    for (const [listed, method] of [
      [undefined, "none"],
      [[...bothWays, "none"], "none"],
      [["client_secret_basic"], "client_secret_basic"],
    ]) {
      provider.metadata.token_endpoint_auth_methods_supported = listed;
      await login(scene);
      const asked = JSON.parse(provider.asked("/register").at(-1).text);
      assert.equal(asked.token_endpoint_auth_method, method);
    }
  }),
);

test(
  "Google is asked for offline access in its own words",
  withProvider(async (scene, provider, configure) => {
    // Only the name is Google's: every URL that is used is on loopback.
    const issuer = provider.issuer;
    provider.resourceMetadata.authorization_servers = [issuer];
    provider.issuer = "https://accounts.google.com";
    provider.metadata.scopes_supported = ["openid", "email", "profile"];
    provider.beforeAuthority = ({ path, form }) => {
      if (path !== "/authorize") return;
      if (form.scope.includes("offline_access")) return [400, { error: "invalid_scope" }];
      if (form.access_type !== "offline" || form.prompt !== "consent")
        provider.tokenExtras = { refresh_token: undefined };
    };
    configure({ oauth: { ...(await clientAt(provider)), issuer, scopes: "read offline_access" } });
    await login(scene);
    await assertRefreshes(scene, provider, "person 1: read");
  }),
);

test(
  "consent is prompted for only with offline_access, and not against the endpoint's own prompt",
  withProvider(async (scene, provider) => {
    async function asked() {
      const { stdout } = await login(scene);
      const query = new URL(stdout).searchParams;
      return [query.get("scope"), ...query.getAll("prompt"), ...query.getAll("access_type")];
    }
    assert.deepEqual(await asked(), ["read"]);
    provider.metadata.scopes_supported = ["offline_access"];
    assert.deepEqual(await asked(), ["offline_access read", "consent"]);
    provider.metadata.authorization_endpoint = `${provider.issuer}/authorize?prompt=login`;
    assert.deepEqual(await asked(), ["offline_access read", "login"]);
  }),
);

/** Fails to sign in, and gives the issuer that the error advises. */
async function advisedIssuer(scene, cause) {
  const refused = await scene.run("login", "crm");
  assertExit(refused, 1, cause);
  return /set oauth\.issuer to "(.*?)"/.exec(refused.stderr)[1];
}

test(
  "Cognito lists no PKCE method, and gets S256 when the operator names it",
  withProvider(async (scene, provider, configure) => {
    provider.issuer += "/pool";
    provider.metadataPath = "/pool/.well-known/openid-configuration";
    provider.beforeAuthority = ({ path }) => path.startsWith("/.well-known") && [400, {}];
    provider.metadata.code_challenge_methods_supported = undefined;
    const issuer = await advisedIssuer(scene, /does not offer PKCE with S256 in its metadata/);
    assert.equal(issuer, provider.issuer);
    configure({ oauth: { issuer } });
    await login(scene);
    assert.equal(lastConsent(provider).code_challenge_method, "S256");
    assert.equal(await answerOf(scene), "person 1: read");

    provider.metadata.code_challenge_methods_supported = ["plain"];
    assertExit(await scene.run("login", "crm"), 1, /does not offer PKCE with S256\n/);
  }),
);

test(
  "Entra states a template for its issuer, and is not prompted for consent",
  withProvider(async (scene, provider, configure) => {
    const { origin } = provider.authority;
    provider.issuer = `${origin}/organizations/v2.0`;
    provider.metadataPath = "/organizations/v2.0/.well-known/openid-configuration";
    provider.metadata = {
      issuer: `${origin}/{tenantid}/v2.0`,
      scopes_supported: ["openid", "profile", "email", "offline_access"],
      cloud_instance_name: "microsoftonline.com",
      code_challenge_methods_supported: undefined,
      authorization_response_iss_parameter_supported: undefined,
    };
    const issuer = await advisedIssuer(scene, /about another issuer/);
    configure({ oauth: { ...(await clientAt(provider)), issuer } });
    await login(scene, (url) => signIn(url, (back) => back.searchParams.delete("iss")));
    assert.equal(lastConsent(provider).prompt, undefined);
    await assertRefreshes(scene, provider, "person 1: offline_access read");
  }),
);

test(
  "Atlassian names a tenant whose metadata states the root, and either can be named",
  withProvider(async (scene, provider, configure) => {
    const tenant = `${provider.issuer}/tenant`;
    provider.resourceMetadata.authorization_servers = [tenant];
    provider.metadataPath += "/tenant";
    assert.equal(await advisedIssuer(scene, /about another issuer, "http:[^"]*\d"/), tenant);
    for (const [i, issuer] of [tenant, provider.issuer].entries()) {
      configure({ oauth: { issuer } });
      await login(scene);
      await assertRefreshes(scene, provider, `person ${i + 1}: read`);
    }
    const { running, url } = await beginLogin(scene);
    await signIn(url, (back) => back.searchParams.set("iss", `${provider.issuer}/other`));
    assertExit(await running.ended(), 1, /does not name the authorization server/);

    configure({ oauth: { issuer: `${provider.issuer}/other` } });
    assert.equal(await advisedIssuer(scene, /does not name oauth.issuer/), tenant);
  }),
);

test(
  "a server with no metadata of its own serves that of an issuer on another origin",
  withProvider(async (scene, provider, configure) => {
    const usualPath = provider.metadataPath;
    provider.metadataPath = "/none";
    provider.beforeResource = ({ path, headers }) => {
      if (path === usualPath) return [200, provider.aboutAuthority()];
      if (!headers.authorization) return [401, {}, { "www-authenticate": "Bearer scope=read" }];
    };
    configure({ url: provider.resource.origin });
    const advised = await advisedIssuer(scene, /about another issuer/);
    for (const [i, issuer] of [advised, provider.issuer].entries()) {
      configure({ url: provider.resource.origin, oauth: { issuer } });
      await login(scene);
      assert.equal(await answerOf(scene), `person ${i + 1}: read`);
    }
  }),
);

test(
  "metadata that only claims the operator's issuer gets none of its secrets [P7]",
  withProvider(async (scene, provider, configure) => {
    const other = await serve(() => [404]);
    const claim = { ...provider.aboutAuthority(), token_endpoint: `${other.origin}/token` };
    provider.beforeResource = provider.beforeAuthority = ({ path }) =>
      path.endsWith("/claim") && [200, claim];
    const client = await clientAt(provider);
    configure({ oauth: { ...client, grant: "client_credentials", issuer: provider.issuer } });
    for (const { origin } of [provider.resource, provider.authority]) {
      provider.resourceMetadata.authorization_servers = [`${origin}/claim`];
      assert.equal(await answerOf(scene), "machine: read");
    }
    provider.metadataPath = "/none";
    assertExit(await scene.run("tools"), 1, /what stands for it leads to another origin/);
    assert.equal(other.dialled, 0);
  }),
);

test(
  "a well-known URL that leads to no metadata is passed over [P7]",
  withProvider(async (scene, provider, configure) => {
    const other = await serve(() => [404]);
    configure({ oauth: { ...(await clientAt(provider)), grant: "client_credentials" } });
    const first = provider.metadataPath;
    provider.metadataPath = "/.well-known/openid-configuration";
    const away = { location: `${other.origin}/docs` };
    let answer;
    provider.beforeAuthority = ({ path }) => path === first && answer;
    provider.beforeResource = ({ path }) =>
      path === "/.well-known/oauth-protected-resource"
        ? [200, provider.aboutResource()]
        : path !== "/mcp" && answer;
    for (answer of [
      [308, {}, away],
      [302, {}, away],
      [308, {}],
      [301, {}, { location: first }],
      [200, "x".repeat(300_000), { "content-type": "text/html" }],
    ])
      assert.equal(await answerOf(scene), "machine: read");

    answer = [308, {}, away];
    provider.metadataPath = first;
    assertExit(await scene.run("tools"), 1, /has no metadata; a redirect to another origin/);
    assert.equal(other.dialled, 0);

    provider.beforeAuthority = ({ path }) => path === first && [503, {}];
    assertExit(await scene.run("tools"), 1, /its authorization server answered HTTP 503/);
  }),
);

test(
  "Slack's user token is used, with commas between its scopes, and a DPoP token is not",
  withProvider(async (scene, provider, configure) => {
    provider.tokenExtras = { token_type: "user", scope: "read,write" };
    await login(scene);
    await assertRefreshes(scene, provider, "person 1: read");
    // No sign-in is offered for a scope that the token is said to have.
    assertExit(await scene.run("call", "crm__write"), 1, /server_failed: .*HTTP 403/);

    provider.tokenExtras = { token_type: "DPoP" };
    configure({ oauth: { ...(await clientAt(provider)), grant: "client_credentials" } });
    assertExit(await scene.run("tools"), 1, /gave a "DPoP" token, not a bearer token/);
  }),
);
