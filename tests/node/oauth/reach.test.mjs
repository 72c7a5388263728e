// Where a server can and cannot send roomhost, and what a proxy changes. 127.0.0.2 stands for a
// private address that is not the server's own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { connect } from "node:net";
import { test } from "node:test";
import { Scene, assertExit } from "../commands/scene.mjs";
import { Provider, serve } from "./provider.mjs";

const machine = { grant: "client_credentials", clientId: "m", clientSecret: "secret" };
const elsewhere = { host: "127.0.0.2" };

async function providerFor(scene, places, server) {
  const provider = await Provider.start(places);
  provider.clients.set("m", { client_id: "m", client_secret: "secret" });
  provider.configure = (more) =>
    scene.configure({ mcpServers: { crm: { url: provider.url, ...server, ...more } } });
  provider.configure();
  return provider;
}

test(
  "no discovered URL leads to another private address [P7]",
  Scene.play(async (scene) => {
    const trap = await serve(() => [200, {}], elsewhere);
    // The last two are names, which only a look-up shows to be that address.
    const spellings = ["127.0.0.2", "[::ffff:7f00:2]", "2130706434", "0x7f.2"];
    const steerings = [
      (provider, url) => (provider.metadataUrl = url),
      (provider, url) => (provider.resourceMetadata.authorization_servers = [url]),
      (provider, url) => (provider.metadata.registration_endpoint = url),
      (provider, url) => (provider.metadata.authorization_endpoint = url),
    ];
    for (const [i, host] of spellings.entries()) {
      const url = `https://${host}:${trap.port}/x`;
      steerings[i](await providerFor(scene), url);
      assertExit(await scene.run("login", "crm"), 1, /private address that is not the server's/);
    }
    const provider = await providerFor(scene, {}, { oauth: machine });
    provider.metadata.token_endpoint = `${trap.origin}/token`;
    assertExit(await scene.run("tools"), 1, /its token endpoint .*private address/);
    assert.equal(trap.dialled, 0);
  }),
);

test(
  "the operator can name an issuer at a private address and then no other is used",
  Scene.play(async (scene) => {
    const provider = await providerFor(scene, { authority: elsewhere }, { oauth: machine });
    assertExit(await scene.run("tools"), 1, /name it in oauth.issuer/);
    assert.equal(provider.authority.dialled, 0);
    provider.configure({ oauth: { ...machine, issuer: provider.issuer } });
    assert.match((await scene.run("tools")).stdout, /crm__whoami/);

    const other = await serve(() => [404]);
    provider.resourceMetadata.authorization_servers = [other.origin];
    assertExit(await scene.run("tools"), 1, /does not name oauth.issuer/);
    assert.equal(other.dialled, 0);
  }),
);

test(
  "no credential reaches another origin [P7]",
  Scene.play(async (scene) => {
    const other = await serve(() => [404]);
    const provider = await providerFor(scene, {}, { oauth: machine, headers: { "x-key": "own" } });
    for (const status of [302, 307]) {
      provider.beforeToken = () => [status, {}, { location: `${other.origin}/token` }];
      assertExit(await scene.run("tools"), 1, /its token endpoint/);
    }
    provider.beforeToken = undefined;
    provider.beforeMcp = () => [307, {}, { location: `${other.origin}/mcp` }];
    assertExit(await scene.run("tools"), 1, /another origin/);
    assert.equal(other.dialled, 0);
    for (const { headers } of provider.authority.requests) {
      assert.equal(headers["x-key"], undefined);
      assert.doesNotMatch(headers.authorization ?? "", /Bearer/);
    }

    provider.resourceMetadata.resource = `${provider.url}-of-another`;
    assertExit(await scene.run("tools"), 1, /about another resource/);
    provider.resourceMetadata = {};
    provider.metadata.issuer = other.origin;
    assertExit(await scene.run("tools"), 1, /about another issuer/);
    provider.metadata = { authorization_endpoint: "javascript:alert(1)" };
    provider.configure({ oauth: true });
    assertExit(await scene.run("login", "crm"), 1, /sign-in page is not an http or https URL/);
  }),
);

/** A proxy that asks for a password, and knows crm.test as this machine. */
async function startProxy() {
  const proxy = await serve(() => [400]);
  proxy.tunnels = [];
  proxy.on("connect", ({ url, headers }, socket) => {
    socket.on("error", () => {});
    if (headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss word")}`)
      return socket.end("HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n");
    proxy.tunnels.push(url);
    const onward = connect(url.split(":")[1], "127.0.0.1", () => {
      socket.write("HTTP/1.1 200 Connected\r\n\r\n");
      socket.pipe(onward).pipe(socket);
    });
    onward.on("error", () => socket.destroy());
    socket.on("close", () => onward.destroy());
  });
  proxy.url = proxy.origin.replace("//", "//me:p%40ss%20word@");
  return proxy;
}

function certificateIn(scene) {
  const [cert, key] = ["cert.pem", "key.pem"].map(scene.path);
  const request =
    "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=DNS:crm.test,IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "pipe" });
  return { caFile: cert, tls: { cert: fs.readFileSync(cert), key: fs.readFileSync(key) } };
}

test(
  "HTTPS_PROXY carries a server and its OAuth and NO_PROXY makes exceptions",
  Scene.play(async (scene) => {
    const proxy = await startProxy();
    const { caFile, tls } = certificateIn(scene);
    const provider = await providerFor(
      scene,
      { authority: { tls }, resource: { tls } },
      { caFile },
    );
    const oauth = { ...machine, issuer: provider.issuer };
    const base = { ...scene.env };
    async function tunnelsWith(variables) {
      scene.env = { ...base, ...variables };
      const { stdout, stderr } = await scene.run("call", "crm__whoami");
      assert.equal(stdout.trim(), "machine: read", stderr);
      return [...new Set(proxy.tunnels.splice(0))];
    }
    const [resource, authority] = [provider.resource, provider.authority].map(
      ({ port }) => `127.0.0.1:${port}`,
    );

    provider.configure({ oauth });
    assert.deepEqual(await tunnelsWith({}), []);
    assert.deepEqual(await tunnelsWith({ HTTPS_PROXY: proxy.url }), [resource, authority]);
    assert.deepEqual(
      await tunnelsWith({ https_proxy: proxy.url, no_proxy: `a.test, ${authority}` }),
      [resource],
    );
    assert.deepEqual(await tunnelsWith({ HTTPS_PROXY: proxy.url, NO_PROXY: "127.0.0.0/8" }), []);
    for (const { headers } of provider.resource.requests) assert(!headers["proxy-authorization"]);

    provider.resource.origin = `https://crm.test:${provider.resource.port}`;
    provider.metadataUrl = `${provider.resource.origin}/about`;
    const url = `${provider.resource.origin}/mcp`;
    provider.configure({ oauth, url });
    assert.deepEqual(await tunnelsWith({ HTTPS_PROXY: proxy.url }), [
      `crm.test:${provider.resource.port}`,
      authority,
    ]);

    provider.configure({ oauth: machine, url });
    assertExit(await scene.run("tools"), 1, /private address/);
    assert(!proxy.tunnels.includes(authority));
    provider.configure({ oauth, url: url.replace("crm.test", "other.test") });
    assertExit(await scene.run("tools"), 1, /certificate is not trusted: hostname mismatch/);
  }),
);

test(
  "a proxy that cannot be used is named without its password and is not gone around",
  Scene.play(async (scene) => {
    const proxy = await startProxy();
    const server = await serve(() => [404]);
    scene.configure({ mcpServers: { crm: { url: `https://127.0.0.1:${server.port}/` } } });
    const causes = {
      [proxy.url.replace("word", "wrong")]: /the proxy http:\/\/127.0.0.1:\d+ answered HTTP 407/,
      [proxy.url.replace("http", "socks5")]: /HTTPS_PROXY must be http:/,
    };
    for (const [url, cause] of Object.entries(causes)) {
      scene.env.HTTPS_PROXY = url;
      const failed = await scene.run("tools");
      assertExit(failed, 1, cause);
      assert.doesNotMatch(failed.stderr, /p(@|%40)ss/);
    }
    assert.equal(server.dialled, 0);
  }),
);
