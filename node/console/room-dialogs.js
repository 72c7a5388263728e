// Making a room, and deleting one.
/** @import { Api } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { ApiError, problemOf, roomPath } from "./api.js";
import { form, h } from "./dom.js";
import { specField } from "./spec.js";
import { ErrorBanner, button, labelled, openDialog, submitButton } from "./widgets.js";

/**
 * A dialog with one action, which cannot be taken back once it is under way. Esc still closes the
 * dialog then, and a failure opens it again.
 * @param {string} title
 * @param {{ errorBanner: ErrorBanner, act: () => Promise<void>, submit: HTMLButtonElement, busy: string, back: string }} action
 * @param {Child[]} content
 */
export function askToAct(title, { errorBanner, act, submit, busy, back }, ...content) {
  const label = submit.textContent;
  const leave = button(back, () => dialog.close());
  const note = h("small", { hidden: true }, "Esc closes this, but does not stop it.");
  /** @param {boolean} underWay */
  function show(underWay) {
    submit.textContent = underWay ? busy : label;
    submit.ariaDisabled = String(underWay);
    leave.disabled = underWay;
    note.hidden = !underWay;
  }
  async function run() {
    show(true);
    if (await errorBanner.watch(act)) return dialog.close();
    show(false);
    if (!dialog.open) dialog = openDialog(title, body);
  }
  // The first button has the focus, unless there is a field.
  const buttons = submit.matches(".danger") ? [leave, submit] : [submit, leave];
  const row = h("div", { class: "buttons" }, ...buttons, note);
  const body = form("stack", run, ...content, errorBanner.element, row);
  let dialog = openDialog(title, body);
}

/** @param {string} title @param {string} token @param {string} hint */
export function showSecret(title, token, hint) {
  const field = h("input", { class: "code", readonly: true, value: token });
  const dialog = openDialog(
    title,
    h(
      "div",
      { class: "stack" },
      labelled("Its token", field, hint),
      h("div", { class: "buttons" }, button("Done", () => dialog.close(), "primary")),
    ),
  );
  field.select();
}

/** @param {string} id @param {string} token */
export function showToken(id, token) {
  showSecret(`The room ${id} is made`, token, "It opens this room alone, and is shown only this once.");
}

/** The fields for a new room's id and workspace. `suggest` gives the workspace for an empty field. @param {Api} api */
export function newRoomFields(api) {
  const workspace = h("input", { spellcheck: "false" });
  const id = h("input", {
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]{0,127}",
    title: "Letters and digits, and after the first also _ . and -",
    spellcheck: "false",
    autocomplete: "off",
    oninput: () => suggest().catch(() => {}),
  });
  /** @type {string | undefined} */
  let root;

  async function suggest() {
    root ??= String((await api.get("v1/node")).workspaceRoot ?? "workspaces").replace(/\/$/, "");
    workspace.placeholder = `${root}/${id.value || "ID"}`;
    return workspace.placeholder;
  }

  suggest().catch(() => {}); // Making the room asks again, and says what is wrong.
  return { id, workspace, suggest };
}

/** @param {Api} api @param {(id: string) => void} made */
export function askForNewRoom(api, made) {
  const errorBanner = new ErrorBanner();
  const { id, workspace, suggest } = newRoomFields(api);
  const more = specField("", errorBanner);

  async function act() {
    const name = id.value;
    const own = more.value();
    const body = { ...own, workspace: workspace.value || (own.workspace ?? (await suggest())) };
    const headers = { "if-none-match": "*" };
    const answer = await api.text("PUT", roomPath(name), { body, headers }).catch((error) => {
      const { code } = problemOf(error);
      const detail = `there is already a room named ${name}`;
      throw code === "already_exists" ? new ApiError({ code, detail }) : error;
    });
    made(name);
    showToken(name, JSON.parse(answer).token);
  }

  askToAct(
    "New room",
    { errorBanner, act, submit: submitButton("Create"), busy: "Creating…", back: "Cancel" },
    labelled("Id", id),
    labelled("Workspace", workspace, "A folder on the node. A relative one starts at its config."),
    labelled("Settings", more.element, "Optional. Each key replaces the node's default."),
    more.example,
  );
}

/** @param {Api} api @param {string} id @param {(id: string) => void} deleted */
export function confirmDeletion(api, id, deleted) {
  async function act() {
    await api.send("DELETE", roomPath(id));
    deleted(id);
  }
  const submit = submitButton("Delete", "danger");
  askToAct(
    `Delete ${id}?`,
    { errorBanner: new ErrorBanner(), act, submit, busy: "Deleting…", back: "Keep it" },
    h("p", {}, "Its token, turns and conversation are erased. The workspace's files and the sums of usage stay."),
  );
}
