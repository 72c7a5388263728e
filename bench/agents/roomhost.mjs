// `roomhost serve` with its defaults, which finds its agent by itself.
import * as fs from "node:fs";
import { RoomhostNode } from "../contenders.mjs";
import { inCheckout } from "../stage.mjs";
import { searchPath } from "./contender.mjs";

/** Where `./dev` has roomhost install the agents. */
export const dataHome = inCheckout("build/data");

/** @param {string} program The real path of one that ran. */
export const isInstalled = (program) =>
  fs.existsSync(dataHome) && program.startsWith(`${fs.realpathSync(dataHome)}/`);

/** @type {import("./contender.mjs").Start} */
export async function startRoomhost(stage, { url, id, key, contextWindow, maxTokens }) {
  const agent = { baseUrl: url, model: id, apiKey: key, contextWindow, maxTokens };
  const env = { XDG_DATA_HOME: dataHome, PATH: searchPath };
  const node = await RoomhostNode.start(stage, { agent }, undefined, { env });
  const made = new Set();
  return {
    async prompt(room, prompt) {
      if (!made.has(room)) await node.putRoom(room, {});
      made.add(room);
      const turn = await node.admin("POST", `${room}/turns`, { prompt });
      if (turn.status !== "completed") throw new Error(`a turn failed: ${JSON.stringify(turn)}`);
      return turn.text;
    },
    retire: (room) => node.admin("POST", `${room}/retire`),
    workspace: (room) => `${node.workspaces}/${room}`,
    settleSeconds: 2,
    isLive: async (room) => (await node.admin("GET", room)).state === "live",
  };
}
