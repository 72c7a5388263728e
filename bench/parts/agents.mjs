// roomhost, bare OMP and OpenCode's server, side by side on the scripted model.
import { measureCrowd, measureFew } from "../agents/crowds.mjs";
import { Model } from "../agents/model.mjs";
import { startOmp } from "../agents/omp.mjs";
import { startOpenCode } from "../agents/opencode.mjs";
import { Processes } from "../agents/processes.mjs";
import { isInstalled, startRoomhost } from "../agents/roomhost.mjs";
import { measureTimes } from "../agents/times.mjs";
import { longTurnBytes, toolCalls } from "../agents/turns.mjs";
import { newFigures, round, table, verdict } from "../figures.mjs";
import { Stage, kib } from "../stage.mjs";

/**
 * @typedef {object} Entrant
 * @property {string} name
 * @property {import("../agents/contender.mjs").Start} start
 * @property {Record<string, import("../figures.mjs").Figure>} figures
 *
 * @typedef {object} Field What all measurements share.
 * @property {import("../run.mjs").Effort} effort
 * @property {Entrant[]} entrants
 * @property {Model} model
 * @property {Processes} processes
 * @property {() => Promise<void>} untilQuiet
 *
 * @typedef {{longTurns: number, few: number[], crowd: number}} Sizes
 */

const starts = { roomhost: startRoomhost, "bare OMP": startOmp, OpenCode: startOpenCode };
/** A run with many rooms takes minutes. */
const mostCrowdRuns = 3;

/** @param {Entrant[]} entrants @param {Sizes} sizes */
function measured(entrants, { longTurns, few, crowd }) {
  const measures = [
    ["new", "prompt to first request, new room, ms"],
    ["retired", `retired room, ${round((longTurns * longTurnBytes) / kib)} KiB of conversation, ms`],
    ["live", "live room, ms"],
    ["tools", `a live turn with ${toolCalls} tool calls, ms`],
    ...[...few, crowd].map((rooms) => [
      `memory${rooms}`,
      rooms === 1 ? "memory with 1 live room, MiB" : `for each of ${rooms}, MiB`,
    ]),
    ["failures", `${crowd} cold rooms at once: failures`],
    ["last", "the last answer, s"],
    ["cpu", "CPU of all processes, s"],
  ];
  return table([
    ["", ...entrants.map(({ name }) => name)],
    ...measures.map(([key, title]) => [title, ...entrants.map(({ figures }) => figures[key].text())]),
  ]);
}

/** @param {Entrant[]} entrants @param {Sizes} sizes */
function targets([{ figures: ours }, { figures: bare }], { crowd }) {
  /** @param {string} key @param {number} most */
  const againstBare = (key, most) => {
    const ratio = ours[key].median / bare[key].median;
    return [`${round(ratio)} of bare OMP's`, `at most ${most}: ${verdict(ratio <= most)}`];
  };
  const failed = ours.failures.values.reduce((sum, failures) => sum + failures);
  return table([
    ["", "roomhost", "target"],
    ["cold prompt to first request, new room", ...againstBare("new", 0.25)],
    ["retired room", ...againstBare("retired", 0.25)],
    [`memory for each of ${crowd} live rooms`, ...againstBare(`memory${crowd}`, 0.55)],
    [`a live turn with ${toolCalls} tool calls`, ...againstBare("tools", 1.1)],
    [`${crowd} cold rooms at once: failures in all runs`, String(failed), `none: ${verdict(failed === 0)}`],
    [
      "the last answer, against CPU time ÷ cores",
      ours.stretch.text("times"),
      `at most 1.25: ${verdict(ours.stretch.median <= 1.25)}`,
    ],
  ]);
}

/** @type {import("../run.mjs").Part} */
export const agents = (effort) =>
  Stage.run(async (stage) => {
    const entrants = Object.entries(starts)
      .filter(([name]) => !effort.isSmoke || name !== "OpenCode")
      .map(([name, start]) => ({ name, start, figures: newFigures() }));
    const model = await Model.start(stage);
    const processes = new Processes(model.pid);
    const untilQuiet = () => processes.untilQuiet(2 * effort.seconds);
    const field = { effort, entrants, model, processes, untilQuiet };
    const crowd = effort.amount(30);
    const few = [...new Set([1, effort.amount(10)])].filter((rooms) => rooms < crowd);
    const sizes = { longTurns: effort.amount(100), few, crowd };

    await measureTimes(field, sizes.longTurns);
    const programs = [];
    for (let run = 0; run < Math.min(effort.runs, mostCrowdRuns); ++run)
      for (const entrant of entrants) {
        if (few.length > 0) await measureFew(field, entrant, few);
        programs.push(...(await measureCrowd(field, entrant, crowd)));
      }

    const notes = [
      programs.some(isInstalled)
        ? "roomhost ran the OMP that it had installed."
        : "roomhost ran the `omp` on `PATH`, and none that it had installed.",
      ...(effort.isSmoke ? ["A smoke run leaves OpenCode out."] : []),
    ];
    return { tables: [measured(entrants, sizes), targets(entrants, sizes), notes.join(" ")].join("\n\n") };
  });
