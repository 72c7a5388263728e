// A person at a terminal, whose workspace has the provider as the server `crm`.
import assert from "node:assert/strict";
import { Scene, assertExit, until } from "../commands/scene.mjs";
import { Provider, signIn } from "./provider.mjs";

export const withProvider = (body) =>
  Scene.play(async (scene) => {
    const provider = await Provider.start();
    const configure = (more) =>
      scene.configure({ mcpServers: { crm: { url: provider.url, ...more } } });
    configure();
    await body(scene, provider, configure);
  });

export async function beginLogin(scene) {
  const running = scene.start("login", "crm");
  await until(
    () => "a URL",
    () => running.stdout.endsWith("\n") || running.status !== undefined,
  );
  assert.match(running.stdout, /^http.*\n/, running.stderr);
  return { running, url: running.stdout.trim() };
}

/** `person` plays the browser. */
export async function login(scene, person = signIn) {
  const { running, url } = await beginLogin(scene);
  assert.match((await person(url)).text, /^Signed in to "crm"/);
  assertExit(await running.ended(), 0, /Signed in to "crm"/);
  return running;
}

export async function answerOf(scene, tool = "whoami") {
  const { status, stdout, stderr } = await scene.run("call", `crm__${tool}`);
  assert.equal(status, 0, stderr);
  return stdout.trim();
}

export const toldToLogIn = /sign_in_required: server "crm" needs .*roomhost login crm/;
