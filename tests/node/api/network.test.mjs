// [S5] Real programs behind an allow-list. This file runs in a network of its own, in which every
// address is the test's, and so is the name server.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import * as fs from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { dirname } from "node:path";
import { test } from "node:test";
import { inCheckout } from "../commands/scene.mjs";
import { asStream, textOf, withNode } from "./node.mjs";

if (!process.env.HAS_OWN_NETWORK) {
  const { status } = spawnSync("unshare", ["--map-root-user", "--net", "--mount", ...process.argv], {
    stdio: "inherit",
    env: { ...process.env, HAS_OWN_NETWORK: "1" },
  });
  process.exit(status ?? 1);
}

const [publicAddress, privateAddress] = ["11.0.0.7", "10.0.0.7"];
const site = fs.mkdtempSync(`${tmpdir()}/roomhost-site-`);
process.on("exit", () => fs.rmSync(site, { recursive: true }));
execFileSync(
  "sh",
  [
    "-ec",
    `ip link set lo up; ip address add ${publicAddress} dev lo; ip address add ${privateAddress} dev lo
    echo nameserver 127.0.0.1 >resolv.conf; echo 'hosts: dns' >nsswitch.conf
    for file in resolv.conf nsswitch.conf; do mount --bind $file /etc/$file; done
    openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -out cert.pem -keyout key.pem \
      -addext subjectAltName=DNS:code.test,DNS:npm.packages.test,DNS:behind.test
    echo hello >hello; mkdir package; echo '{"name":"tiny","version":"1.0.0"}' >package/package.json
    tar czf tiny.tgz package
    git init -q repo; cp hello repo; cd repo; git add hello
    git -c user.name=a -c user.email=a@code.test commit -qm first; git update-server-info`,
  ],
  { cwd: site, env: { PATH: `${process.env.PATH}:/sbin`, HOME: site }, stdio: "pipe" },
);
const release = { name: "tiny", version: "1.0.0", dist: { tarball: "https://npm.packages.test/tiny.tgz" } };
fs.writeFileSync(`${site}/tiny`, JSON.stringify({ name: "tiny", versions: { "1.0.0": release } }));

/** Every name that was asked for. It knows all but behind.test. */
const lookups = new Set();
const names = createSocket("udp4", (query, { port, address }) => {
  const end = query.indexOf(0, 12);
  const name = query.toString("latin1", 13, end).replace(/[^\w-]/g, ".");
  lookups.add(name);
  const answers = query.readUInt16BE(end + 1) === 1 && name !== "behind.test" ? 1 : 0;
  const found = (name === "inner.packages.test" ? privateAddress : publicAddress).split(".").map(Number);
  const head = [query[0], query[1], 0x81, 0x80, 0, 1, 0, answers, 0, 0, 0, 0];
  const record = answers ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...found] : [];
  names.send(Buffer.from([...head, ...query.subarray(12, end + 5), ...record]), port, address);
});
await once(names.bind(53, "127.0.0.1").unref(), "listening");

function serveSite(request, response) {
  if (request.method !== "GET") return void request.pipe(response);
  fs.readFile(site + request.url.split("?")[0], (missing, bytes) => response.writeHead(missing ? 404 : 200).end(bytes));
}
const listen = (server, port, address) => once(server.listen(port, address).unref(), "listening");
const tls = { cert: fs.readFileSync(`${site}/cert.pem`), key: fs.readFileSync(`${site}/key.pem`) };
await listen(https.createServer(tls, serveSite), 443, publicAddress);
for (const address of [publicAddress, privateAddress, "127.0.0.1"]) await listen(http.createServer(serveSite), 80, address);
await listen(http.createServer(serveSite), 5432, "127.0.0.1");

const shell = {
  command: process.execPath,
  args: [inCheckout("tests/peers/shell-server.mjs")],
  env: Object.fromEntries(["CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"].map((name) => [name, `${site}/cert.pem`])),
};
const bun = fs.realpathSync(inCheckout("node_modules/@oven/bun-linux-x64/bin/bun"));
const read = [inCheckout("tests/peers"), dirname(dirname(process.execPath)), bun, `${site}/cert.pem`];

/** Gives the room's path, and a function that runs a command line in one of its servers. */
async function roomWith(node, network, mcpServers = { sh: shell }) {
  const { path } = await node.room("a", { sandbox: { read, network }, mcpServers });
  const run = async (line, server = "sh") => textOf(await node.post(`${path}/tools/${server}__run`, { line }));
  return { path, run };
}

test(
  "curl, git, npm and Bun reach what is listed, with TLS and without",
  withNode({}, async (node) => {
    const { run } = await roomWith(node, { allow: ["code.test", "*.packages.test"] });
    for (const scheme of ["http", "https"]) {
      const origin = `${scheme}://code.test`;
      assert.equal(await run(`curl -sS ${origin}/hello ${origin}/hello`), "hello\nhello\n");
      assert.equal(await run(`seq 300000 >up; curl -sS -T - ${origin} <up | cmp - up && echo same`), "same\n");
      assert.equal(await run(`git clone -q ${origin}/repo/.git ${scheme} && cat ${scheme}/hello`), "hello\n");
      assert.equal(await run(`${bun} -e 'console.log(await (await fetch("${origin}/hello")).text())'`), "hello\n\n");
    }
    const flags = "--registry https://npm.packages.test --prefix . --cache cache --no-audit --no-update-notifier";
    assert.match(await run(`npm install tiny ${flags} && cat node_modules/tiny/package.json`), /"name":"tiny"/);
  }),
);

test(
  "what is not listed is refused with the reason, is never looked up, and is in the journal",
  withNode({}, async (node) => {
    const { path, run } = await roomWith(node, { allow: ["*.packages.test"] });
    const journal = await node.get(`${path}/journal`, asStream);
    const detail = "secret.other.test:80 is not on the sandbox's allow-list";
    assert.equal(await run("curl -sS http://secret.other.test/hello"), `roomhost: ${detail}\n`);
    await journal.find({ type: "notice", code: "network_denied", detail });
    assert.match(await run("git clone https://secret.other.test/repo"), /403/);
    assert.match(await run("curl -sS http://inner.packages.test/hello"), /not public, so 10\.0\.0\.7:80 must be/);
    assert.deepEqual([lookups.has("secret.other.test"), lookups.has("inner.packages.test")], [false, true]);
    assert.match(await run(`curl -sS --noproxy '*' http://${publicAddress}/hello`), /^curl: \(7\)/);
    assert.match(await run(`curl -sS ${node.url}/healthz`), /^curl: \(7\)/);
    assert.match(await run(`curl -sS --noproxy '' ${node.url}/healthz`), /not on the sandbox's allow-list/);
  }),
);

test(
  "a server's own network stands in place of the room's, with loopback ports and private addresses",
  withNode({}, async (node) => {
    const allow = ["localhost:5432", "127.0.0.1", "inner.packages.test", privateAddress];
    const servers = { sh: shell, own: { ...shell, network: { allow } }, none: { ...shell, network: false } };
    const { run } = await roomWith(node, { allow: ["code.test"] }, servers);
    const hosts = ["code.test", "localhost:5432", "127.0.0.1", "inner.packages.test"];
    const line = `for host in ${hosts.join(" ")}; do curl -sf http://$host/hello >/dev/null && echo $host; done`;
    assert.equal(await run(line), "code.test\n");
    assert.equal(await run(line, "own"), `${hosts.slice(1).join("\n")}\n`);
    assert.equal(await run(line, "none"), "");
  }),
);

const tunnels = [];
const outer = http.createServer().on("connect", ({ url, headers }, socket) => {
  tunnels.push(`${url} ${atob(headers["proxy-authorization"].split(" ")[1])}`);
  const onward = connect(url.split(":")[1], publicAddress).on("error", () => socket.destroy());
  socket.on("error", () => onward.destroy()).write("HTTP/1.1 200 Connected\r\n\r\n");
  socket.pipe(onward).pipe(socket);
});
await listen(outer, 3128, "127.0.0.1");

test(
  "the node's own proxy dials what is listed, and the sandbox never has its password",
  withNode(
    (scene) => {
      Object.assign(scene.env, { HTTPS_PROXY: "http://me:planted@127.0.0.1:3128", NO_PROXY: "code.test" });
      return {};
    },
    async (node) => {
      const { run } = await roomWith(node, { allow: ["behind.test", "code.test", "*.packages.test"] });
      for (const origin of ["https://behind.test", "http://behind.test", "https://code.test"])
        assert.equal(await run(`curl -sS ${origin}/hello`), "hello\n");
      for (const host of ["other.test", "inner.packages.test"]) assert.match(await run(`curl -sS https://${host}`), /403/);
      assert.deepEqual(tunnels, ["behind.test:443 me:planted", "behind.test:80 me:planted"]);
      assert.doesNotMatch(await run("env; cat /proc/[0-9]*/environ"), /planted/);
    },
  ),
);
