// A daemon that runs each of its agents in a room. Run it with: node examples/paseo/main.mjs
//
// It shows a room's identity reaching the agent and the daemon, the refusal of a room that would
// speak as another agent, and a sign-in page opened through the daemon's browser tool.
import { Refusal, withNode } from "../support/node.mjs";
import { startDaemon } from "./daemon.mjs";

const daemon = await startDaemon();

/** @param {unknown} error */
function printRefusal(error) {
  if (!(error instanceof Refusal)) throw error;
  console.log(`refused: ${error.message}`);
}

await withNode(new URL("roomhost.json", import.meta.url), {}, async ({ ask, folder }) => {
  /** @param {string} agentId @param {string} url */
  const createAgent = (agentId, url) =>
    ask("PUT", `/v1/rooms/${agentId}`, {
      workspace: `${folder}/${agentId}`,
      identity: { agentId, workspaceId: "shop" },
      mcpServers: { daemon: { url } },
    });
  /** @param {string} prompt */
  const tell = async (prompt) => {
    const { text, error } = await (await ask("POST", "/v1/rooms/a1/turns", { prompt })).json();
    console.log(`a1: ${error?.detail ?? text}`);
  };

  console.log("-- The daemon and the agent's shell both know who the agent is.");
  await createAgent("a1", daemon.endpointFor("a1"));
  await tell("CALL whoami");
  await tell('CALL bash {"command": "echo $PASEO_AGENT_ID in $PASEO_WORKSPACE_ID"}');

  console.log("-- A room whose URL names another agent does not start.");
  await createAgent("a2", daemon.endpointFor("a1"));
  await ask("POST", "/v1/rooms/a2/start").catch(printRefusal);

  console.log("-- A sign-in page opens in the user's browser, once one is connected.");
  const page = { url: "https://tracker.example/authorize" };
  await ask("POST", "/v1/rooms/a1/authorization-url", page).catch(printRefusal);
  daemon.browser.connected = true;
  await ask("POST", "/v1/rooms/a1/authorization-url", page);
});
