// Making a room, and deleting one.
/** @import { Api } from "./api.js" */
import { ApiError, problemOf, roomPath } from "./api.js";
import { form, h } from "./dom.js";
import { jsonControl } from "./schema-form.js";
import { Complaint, button, labelled, openDialog, submitButton } from "./widgets.js";

/** A PUT would replace the spec of a room that is there. @param {Api} api @param {string} id */
async function refuseIfTaken(api, id) {
  try {
    await api.get(roomPath(id));
  } catch (error) {
    if (problemOf(error).code === "not_found") return;
    throw error;
  }
  throw new ApiError({ code: "invalid_request", detail: `there is already a room named ${id}` });
}

/** @param {string} id @param {string} token */
function showToken(id, token) {
  const field = h("input", { class: "code", readonly: true, value: token });
  const dialog = openDialog(
    `The room ${id} is made`,
    h(
      "div",
      { class: "stack" },
      labelled("Its token", field, "It opens this room alone, and is shown only this once."),
      h("div", { class: "buttons" }, button("Done", () => dialog.close(), "primary")),
    ),
  );
  field.select();
}

/** @param {Api} api @param {(id: string) => void} made */
export function askForNewRoom(api, made) {
  const complaint = new Complaint();
  const workspace = h("input", { spellcheck: "false", placeholder: "workspaces/ID" });
  const id = h("input", {
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]{0,127}",
    title: "Letters and digits, and after the first also _ . and -",
    spellcheck: "false",
    autocomplete: "off",
    oninput: () => void (workspace.placeholder = `workspaces/${id.value || "ID"}`),
  });
  const more = jsonControl("", false);
  more.element.setAttribute("placeholder", '{ "mcpServers": { … }, "agent": { … } }');

  async function create() {
    const own = JSON.parse(more.json() ?? "{}");
    if (own?.constructor !== Object)
      throw new ApiError({ code: "invalid_config", detail: "the settings must be a JSON object" });
    await refuseIfTaken(api, id.value);
    const body = { ...own, workspace: workspace.value || (own.workspace ?? workspace.placeholder) };
    const { token } = await (await api.send("PUT", roomPath(id.value), { body })).json();
    dialog.close();
    made(id.value);
    if (token) showToken(id.value, token);
  }

  const dialog = openDialog(
    "New room",
    form(
      "stack",
      async () => void (await complaint.watch(create)),
      labelled("Id", id),
      labelled("Workspace", workspace, "A folder on the node. A relative one starts at its config."),
      labelled("Settings", more.element, "Optional. Each key replaces the node's default."),
      complaint.element,
      h("div", { class: "buttons" }, submitButton("Create"), button("Cancel", () => dialog.close())),
    ),
  );
}

/** @param {Api} api @param {string} id @param {() => void} deleted */
export function confirmDeletion(api, id, deleted) {
  const complaint = new Complaint();
  async function erase() {
    if (!(await complaint.watch(() => api.send("DELETE", roomPath(id))))) return;
    dialog.close();
    deleted();
  }
  const dialog = openDialog(
    `Delete ${id}?`,
    form(
      "stack",
      erase,
      h("p", {}, "Its token, turns and conversation are erased. The workspace's files stay."),
      complaint.element,
      h(
        "div",
        { class: "buttons" },
        button("Keep it", () => dialog.close()),
        h("button", { class: "danger" }, "Delete"),
      ),
    ),
  );
}
