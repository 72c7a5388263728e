// The client driver's part in the suite's OAuth scenarios: a person who calls a tool, and runs
// `roomhost login` whenever roomhost says so.
import assert from "node:assert/strict";
import { Scene } from "../node/commands/scene.mjs";

/** More than the suite allows, so that it is roomhost that must stop asking. */
const mostLogins = 6;

function oauthFor(scenario, context) {
  // Another scenario would fetch this URL.
  if (scenario === "auth/basic-cimd")
    return { clientMetadataUrl: "https://conformance-test.local/client-metadata.json" };
  return {
    grant: scenario.startsWith("auth/client-credentials") ? "client_credentials" : undefined,
    clientId: context.client_id,
    clientSecret: context.client_secret,
    privateKey: context.private_key_pem,
  };
}

async function login(scene) {
  const running = scene.start("login", "suite");
  await running.printed(/\n/);
  const consented = await fetch(running.stdout.trim(), { redirect: "manual" });
  await (await fetch(consented.headers.get("location"))).text();
  assert.equal((await running.ended()).status, 0, running.stderr);
}

export const signInAndCall = (scenario, context, url) =>
  Scene.play(async (scene) => {
    scene.configure({ mcpServers: { suite: { url, oauth: oauthFor(scenario, context) } } });
    for (let logins = 0; ; logins++) {
      const { status, stderr } = await scene.run("call", "suite__test-tool");
      if (!stderr.includes("sign_in_required") || logins === mostLogins)
        return assert.equal(status, 0, stderr);
      await login(scene);
    }
  })();
