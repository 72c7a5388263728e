// What only one of the agents can do, or what one shows for all.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { startProvider } from "../../peers/provider.mjs";
import { ofType, toolsIn, wholeJournal } from "../api/journal.mjs";
import { assertRefused, withNode } from "../api/node.mjs";
import { Scene } from "../commands/scene.mjs";
import { agentOf, key } from "./kinds.mjs";

const provider = await startProvider({ key });

await test(
  "N2, N3: Codex takes servers natively, with their values as they are written",
  withNode({}, async (node, scene) => {
    const literal = "!true ${HOME} $HOME {env:HOME} native-planted";
    const web = scene.spawn("node", scene.faultServer("web", "--http").args);
    await web.printed(/http\S+/);
    const mcpServers = {
      "My Files": { ...scene.faultServer("f"), env: { VALUE: literal } },
      web: { url: web.stdout.trim(), headers: { Authorization: literal } },
      spare: { command: "false", required: false },
    };
    const agent = agentOf("codex", provider, { delivery: "native" });
    const { path, workspace } = await node.room("a", { mcpServers, agent });

    const { text } = await node.post(`${path}/turns`, { prompt: "CALL surroundings" });
    assert(text.includes(literal) && !text.includes("rhm_"), text);
    assert.deepEqual([...new Set(scene.saw("web", "authorization"))], [literal]);
    const [{ server, name, result }] = toolsIn(await wholeJournal(node, path));
    assert.deepEqual([server, name, result.structuredContent.cwd], ["My Files", "surroundings", workspace]);
    assert.deepEqual((await node.get(path)).servers.map(({ name, state }) => `${name} ${state}`), [
      "My Files ready",
      "spare failed",
      "web ready",
    ]);

    await node.post(`${path}/retire`);
    const left = await scene.shell(`grep -rla 'Authorization.*native-planted' ${scene.path("state/rooms")}`);
    assert.equal(left.stdout, "");
    assert(fs.existsSync(scene.path("state/rooms/a/codex/sessions")));

    await node.room("a", { mcpServers: { broken: { command: "false" } }, agent });
    assertRefused(await node.ask("POST", `${path}/start`), 502, "server_failed", /"broken"/);
    web.child.kill();
    await web.ended();
  }),
);

await test(
  "OpenCode speaks each of the other formats",
  withNode({}, async (node, scene) => {
    for (const [api, base] of [["anthropic", ""], ["openai-responses", "/v1"], ["gemini", ""]]) {
      const agent = { kind: "opencode", model: "scripted", provider: { api, key, url: provider.url + base } };
      const { path } = await node.room(api, { agent, mcpServers: { f: scene.faultServer("f") } });
      const outcome = await node.post(`${path}/turns`, { prompt: 'CALL f_say {"text":"understood"}' });
      assert.match(outcome.text, /understood/, JSON.stringify(outcome));
      assert.deepEqual(ofType(await wholeJournal(node, path), "notice"), []);
      await node.post(`${path}/retire`);
    }
  }),
);

await test(
  "K4: `run` goes on with the last conversation only when asked",
  Scene.play(async (scene) => {
    scene.configure({ agent: agentOf("acp", provider) });
    for (const [word, ...flags] of [["lynx"], ["vole"], ["newt", "--continue"]])
      assert.equal((await scene.run("run", `SAY ${word}`, ...flags)).stdout, `${word}\n`);
    assert.deepEqual(provider.requests.at(-1).text.match(/SAY \w+/g), ["SAY vole", "SAY newt"]);
  }),
);

provider.close();
