// Rewinding a room to a turn, undoing that, and forking it there.
/** @import { Child } from "./dom.js" */
/** @import { Room } from "./room.js" */
/** @import { EntryOf } from "./types.js" */
import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { askToAct, newRoomFields, showToken } from "./room-dialogs.js";
import { ErrorBanner, labelled, submitButton } from "./widgets.js";

/** @param {number} turn */
export const pointName = (turn) => (turn === 0 ? "the start, before turn 1" : `the end of turn ${turn}`);

/** The time before the first turn has no turn of its own to offer it. @param {string} label @param {number} turn */
function pointField(label, turn) {
  const select = h("select", {}, ...[turn, 0].map((value) => h("option", { value }, pointName(value))));
  return { element: turn === 1 && labelled(label, select), turn: () => Number(select.value) };
}

/**
 * @param {Room} room @param {string} title @param {string} verb @param {() => object} target
 * @param {{ files: boolean, conversation: boolean }} chosen @param {Child[]} content
 */
function askToGoBack(room, title, verb, target, chosen, ...content) {
  const files = h("input", { type: "checkbox", checked: chosen.files });
  const conversation = h("input", { type: "checkbox", checked: chosen.conversation });
  async function act() {
    if (!files.checked && !conversation.checked)
      throw new ApiError({ code: "invalid_request", detail: "choose the files, the conversation or both" });
    const body = { ...target(), files: files.checked, conversation: conversation.checked };
    await room.api.hold(() => room.post("rewind", body));
  }
  askToAct(
    title,
    { errorBanner: new ErrorBanner(), act, submit: submitButton(verb), busy: "Going back…", back: "Cancel" },
    ...content,
    h("label", { class: "choice" }, files, "The files"),
    h("label", { class: "choice" }, conversation, "The agent's conversation"),
    h("small", {}, "The room retires, and the journal keeps every turn. This can be undone."),
  );
}

/** @param {Room} room @param {number} turn */
export function askToRewind(room, turn) {
  const point = pointField("Back to", turn);
  const intro = point.element || h("p", {}, `What you choose goes back to ${pointName(turn)}.`);
  const both = { files: true, conversation: true };
  askToGoBack(room, `Rewind to turn ${turn}`, "Rewind", () => ({ turn: point.turn() }), both, intro);
}

/** @param {Room} room @param {EntryOf<"rewound">} rewound */
export function askToUndo(room, rewound) {
  const intro = h("p", {}, "What you choose goes back to how it stood just before, without any work done since.");
  askToGoBack(room, "Undo the rewind", "Undo", () => ({ undo: rewound.undo }), rewound, intro);
}

/** @param {Room} room @param {number} turn @param {(id: string) => void} made */
export function askToFork({ api, path }, turn, made) {
  const { id, workspace, suggest } = newRoomFields(api);
  const point = pointField("From", turn);
  async function act() {
    const body = { id: id.value, workspace: workspace.value || (await suggest()), turn: point.turn() };
    const { token } = JSON.parse(await api.text("POST", `${path}/fork`, { body }));
    made(body.id);
    showToken(body.id, token);
  }
  const submit = submitButton("Fork");
  askToAct(
    `Fork at turn ${turn}`,
    { errorBanner: new ErrorBanner(), act: () => api.hold(act), submit, busy: "Forking…", back: "Cancel" },
    h("p", {}, "A new room gets this one's spec, and a copy of its files and conversation as they were then."),
    labelled("Id", id),
    labelled("Workspace", workspace, "A folder on the node that is empty or not there yet."),
    point.element,
  );
}
