// Signing in from a terminal, and what the other commands then do.
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { test } from "node:test";
import { assertExit } from "../commands/scene.mjs";
import { assertHidden, recordsOf } from "./files.mjs";
import { Provider, consent, freePort, serve, visit } from "./provider.mjs";
import { answerOf, beginLogin, login, toldToLogIn, withProvider } from "./terminal.mjs";

const stateOf = (scene) => scene.path("home/.local/state/roomhost/run");

test(
  "login lets the commands of that workspace and that URL in",
  withProvider(async (scene, provider, configure) => {
    assertExit(await scene.run("tools"), 1, toldToLogIn);
    assert.deepEqual(provider.asked("/register"), []);
    const { stdout, stderr } = await login(scene);
    assert.match((await scene.run("tools")).stdout, /crm__whoami/);
    assert.equal(await answerOf(scene), "person 1: read");
    assertHidden(provider.secrets, stateOf(scene), stdout, stderr);
    for (const file of [`${stateOf(scene)}/sign-in.key`, ...recordsOf(stateOf(scene), "")])
      assert.equal(fs.statSync(file).mode & 0o777, 0o600);

    assertExit(await scene.run("tools", "--workspace", scene.path("other")), 1, toldToLogIn);
    const before = provider.resource.requests.length;
    configure({ url: `${provider.url}/other` });
    assertExit(await scene.run("tools"), 1, toldToLogIn);
    assert(provider.resource.requests.slice(before).every(({ headers }) => !headers.authorization));
  }),
);

test(
  "login outlasts stray requests and ends with a refusal",
  withProvider(async (scene) => {
    const { running, url } = await beginLogin(scene);
    const back = await consent(url);
    assert.equal((await visit(new URL("/favicon.ico", back))).status, 404);
    back.searchParams.set("error", "access_denied");
    back.searchParams.set("error_description", "\x1b[2Jno");
    assert.equal((await visit(back)).status, 403);
    assertExit(await running.ended(), 1, /refused the sign-in: access_denied +\[2Jno/);
  }),
);

test(
  "login says why a server has no sign-in",
  withProvider(async (scene, provider, configure) => {
    assertExit(await scene.run("login", "crn"), 2, /"crn" is not one of this room's \("crm"\)/);
    configure({ headers: { authorization: "Bearer own" } });
    assertExit(await scene.run("login", "crm"), 2, /Authorization of its own/);
    assertExit(await scene.run("tools"), 1, /server_failed: .*HTTP 401/);
    configure({ oauth: false });
    assertExit(await scene.run("tools"), 1, /server_failed: .*HTTP 401/);
    assert(provider.resource.requests.every(({ path }) => path === "/mcp"));

    const keyed = await serve(({ path }) => [
      path === "/" ? 401 : 404,
      "key?",
      { "www-authenticate": "Bearer" },
    ]);
    configure({ url: keyed.origin });
    assertExit(await scene.run("tools"), 1, /server_failed: .*HTTP 401: "key\?"/);
    configure();
    provider.metadata.code_challenge_methods_supported = ["plain"];
    assertExit(await scene.run("login", "crm"), 1, /does not offer PKCE/);
  }),
);

test(
  "login finds a server in the resolver's answer and the resolver never gets the key",
  withProvider(async (scene, provider) => {
    scene.env.ROOMHOST_SIGN_IN_KEY = "k".repeat(32);
    const answer = JSON.stringify({
      mcpServers: { crm: { type: "sse", url: `${provider.resource.origin}/sse` } },
    });
    scene.write("resolve.sh", `[ -z "$ROOMHOST_SIGN_IN_KEY" ] && echo '${answer}'`);
    scene.configure({ resolver: { command: ["sh", "resolve.sh"] } });
    assertExit(await scene.run("tools"), 1, toldToLogIn);
    await login(scene);
    assert.equal(await answerOf(scene), "person 1: read");
    assert(!fs.existsSync(`${stateOf(scene)}/sign-in.key`));
  }),
);

test(
  "a scope that a call lacked is asked for by the next login",
  withProvider(async (scene) => {
    await login(scene);
    assertExit(await scene.run("call", "crm__write"), 1, /more scopes: run `roomhost login crm`/);
    await login(scene);
    assert.equal(await answerOf(scene, "write"), "person 2: read write");
  }),
);

test(
  "commands that run side by side spend a refresh token once",
  withProvider(async (scene, provider) => {
    await login(scene);
    provider.expireAccess();
    // The first refresh waits until all have been refused and have looked up the endpoint.
    const lookups = () => provider.asked("/.well-known/oauth-authorization-server").length;
    const wanted = lookups() + 3;
    provider.beforeToken = async () => {
      while (lookups() < wanted)
        await once(provider.authority, "request").then(() => new Promise(setImmediate));
    };
    const answers = await Promise.all([1, 2, 3].map(() => answerOf(scene)));
    assert.deepEqual(answers, Array(3).fill("person 1: read"));
    assert.equal(provider.grants("refresh_token").length, 1);
  }),
);

test(
  "a token that is about to run out is refreshed before it is sent",
  withProvider(async (scene, provider) => {
    provider.tokenExtras = { expires_in: "0.5" };
    await login(scene);
    provider.tokenExtras = {};
    const before = provider.resource.requests.length;
    await answerOf(scene);
    const sent = provider.resource.requests
      .slice(before)
      .map(({ headers }) => headers.authorization);
    assert.deepEqual([...new Set(sent)], [`Bearer ${provider.secrets.at(-2)}`]);
    assert.equal(provider.grants("refresh_token").length, 1);
  }),
);

test(
  "an outage keeps the sign-in and a refused refresh ends it",
  withProvider(async (scene, provider) => {
    await login(scene);
    provider.expireAccess();
    provider.beforeToken = ({ text }) => [503, { error: "busy", error_description: text }];
    const outage = await scene.run("tools");
    assertExit(outage, 1, /its token endpoint answered HTTP 503: busy/);
    assertHidden(provider.secrets, stateOf(scene), outage.stderr);
    provider.beforeToken = undefined;
    assert.equal(await answerOf(scene), "person 1: read");
    provider.revokeAll();
    assertExit(await scene.run("tools"), 1, toldToLogIn);
  }),
);

test(
  "a registered client signs in at its own redirect URL and is shown to one issuer",
  withProvider(async (scene, provider, configure) => {
    const port = await freePort();
    const redirect_uris = [`http://localhost:${port}/callback`];
    provider.clients.set("ours", { client_id: "ours", client_secret: "s3cret: &", redirect_uris });
    configure({
      oauth: {
        clientId: "ours",
        clientSecret: "s3cret: &",
        callbackPort: port,
        scopes: "a read",
      },
    });
    const { running, url } = await beginLogin(scene);
    await visit(String(await consent(url)).replace("localhost", "127.0.0.1"));
    assertExit(await running.ended(), 0, /Signed in/);
    provider.expireAccess();
    assert.equal(await answerOf(scene), "person 1: a read");

    const other = await Provider.start();
    provider.resourceMetadata.authorization_servers = [other.issuer];
    provider.expireAccess();
    assertExit(await scene.run("tools"), 1, /now names another authorization server/);
    assert.deepEqual(other.asked("/token"), []);
  }),
);

test(
  "a damaged record asks for a sign-in and a newer one is left alone",
  withProvider(async (scene) => {
    await login(scene);
    const [file] = recordsOf(stateOf(scene), "");
    const whole = fs.readFileSync(file);
    const flipped = Buffer.from(whole).fill(
      whole.at(-20) ^ 1,
      whole.length - 20,
      whole.length - 19,
    );
    for (const damaged of [flipped, whole.subarray(0, 25), whole.subarray(0, 18), ""]) {
      fs.writeFileSync(file, damaged);
      assertExit(await scene.run("tools"), 1, toldToLogIn);
    }
    fs.writeFileSync(file, "roomhost sign-in 2\nfuture");
    assertExit(await scene.run("login", "crm"), 1, /storage_failed: .*newer roomhost/);
    assert.equal(fs.readFileSync(file, "utf8"), "roomhost sign-in 2\nfuture");

    fs.writeFileSync(file, whole);
    const keyFile = `${stateOf(scene)}/sign-in.key`;
    const key = fs.readFileSync(keyFile);
    fs.writeFileSync(keyFile, key.subarray(0, 30));
    assertExit(await scene.run("tools"), 1, /sign-in.key is not a key/);
    fs.writeFileSync(keyFile, key);
    assert.equal(await answerOf(scene), "person 1: read");
  }),
);

test(
  "client credentials work with a secret and with each kind of key",
  withProvider(async (scene, provider, configure) => {
    const machine = (more) =>
      configure({ oauth: { grant: "client_credentials", clientId: "m", ...more } });
    provider.clients.set("m", { client_id: "m", client_secret: "right secret" });
    machine({ clientSecret: "right secret" });
    assert.equal(await answerOf(scene, "write"), "machine: read write");
    assert(!fs.existsSync(stateOf(scene)));

    provider.metadata.token_endpoint_auth_methods_supported = ["client_secret_post"];
    machine({ clientSecret: "wrong secret" });
    const refused = await scene.run("tools");
    assertExit(refused, 1, /HTTP 401: invalid_client: .*client_secret=\*\*\*/);

    const kinds = {
      ES256: ["ec", { namedCurve: "P-256" }],
      ES384: ["ec", { namedCurve: "P-384" }],
      RS256: ["rsa", { modulusLength: 2048 }],
      EdDSA: ["ed25519"],
    };
    for (const [alg, kind] of Object.entries(kinds)) {
      const { publicKey, privateKey } = generateKeyPairSync(...kind);
      provider.clients.set("m", { client_id: "m", publicKey, alg });
      machine({ privateKey: privateKey.export({ type: "pkcs8", format: "pem" }) });
      assert.equal(await answerOf(scene), "machine: read");
    }
    const locked = { type: "pkcs8", format: "pem", cipher: "aes-128-cbc", passphrase: "word" };
    machine({ privateKey: generateKeyPairSync("ed25519").privateKey.export(locked) });
    assertExit(await scene.run("tools"), 1, /privateKey is not an unencrypted/);
  }),
);

test(
  "a server that is never satisfied gets two new tokens for a request",
  withProvider(async (scene, provider, configure) => {
    provider.clients.set("m", { client_id: "m", client_secret: "secret" });
    configure({ oauth: { grant: "client_credentials", clientId: "m", clientSecret: "secret" } });
    let wishes = 0;
    provider.beforeMcp = ({ method }) =>
      method === "tools/call"
        ? provider.challenge(403, `error=insufficient_scope, scope=s${++wishes}`)
        : undefined;
    assertExit(await scene.run("call", "crm__whoami"), 1, /HTTP 403/);
    const scopes = provider.grants("client_credentials").map(({ form }) => form.scope);
    assert.deepEqual(scopes, ["read", "read s1", "read s1 s2"]);
  }),
);
