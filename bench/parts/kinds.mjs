// Each kind of agent in a room of its own: how long it takes to start, and its memory.
import assert from "node:assert/strict";
import { searchPath } from "../agents/contender.mjs";
import { ompOverAcp } from "../agents/omp-settings.mjs";
import { Processes } from "../agents/processes.mjs";
import { dataHome } from "../agents/roomhost.mjs";
import { RoomhostNode, withEcho } from "../contenders.mjs";
import { newFigures, table } from "../figures.mjs";
import { Stage, inCheckout, mib, newPort } from "../stage.mjs";

const agents = [
  { kind: "omp", api: "openai-chat", base: "/v1", model: "scripted" },
  { kind: "claude", api: "anthropic", base: "", model: "claude-sonnet-4-5" },
  { kind: "codex", api: "openai-responses", base: "/v1", model: "gpt-5.1-codex" },
  { kind: "gemini", api: "gemini", base: "", model: "gemini-2.5-pro" },
  { kind: "opencode", api: "openai-chat", base: "/v1", model: "scripted" },
  { kind: "acp", api: "openai-chat", base: "/v1", model: "scripted", ...ompOverAcp(`${dataHome}/roomhost/omp/omp`, "scripted") },
];

/** @type {import("../run.mjs").Part} */
export const kinds = (effort) =>
  Stage.run(async (stage) => {
    const port = newPort();
    const provider = await stage.serve(port, [process.execPath, inCheckout("tests/peers/provider.mjs"), "--port", String(port)]);
    const node = await RoomhostNode.start(stage, {}, undefined, { env: { XDG_DATA_HOME: dataHome, PATH: searchPath } });
    const processes = new Processes(provider.pid);
    async function restingBytes() {
      await processes.untilQuiet(3 * effort.seconds);
      return processes.proportional();
    }
    /** @param {string} room */
    async function answerMs(room) {
      const began = performance.now();
      const turn = await node.admin("POST", `${room}/turns`, { prompt: "SAY here" });
      assert.equal(turn.text, "here", JSON.stringify(turn));
      return performance.now() - began;
    }

    await node.openRoom("tools");
    const withoutAgent = await restingBytes();
    await node.admin("POST", "tools/retire");
    const rows = [["`kind`", "first answer of a new room, ms", "of a retired room", "of a live room", "memory, MiB"]];
    for (const { api, base, ...agent } of effort.isSmoke ? agents.slice(-1) : agents) {
      const figures = newFigures();
      for (let run = 0; run < effort.runs; ++run) {
        const room = `${agent.kind}${run}`;
        await node.putRoom(room, { ...withEcho(), agent: { ...agent, provider: { api, url: `http://127.0.0.1:${port}${base}` } } });
        figures.new.add(await answerMs(room));
        figures.memory.add(((await restingBytes()) - withoutAgent) / mib);
        figures.live.add(await answerMs(room));
        await node.admin("POST", `${room}/retire`);
        figures.retired.add(await answerMs(room));
        await node.admin("POST", `${room}/retire`);
      }
      rows.push([`\`${agent.kind}\``, ...["new", "retired", "live", "memory"].map((name) => figures[name].text())]);
    }
    return { tables: table(rows) };
  });
