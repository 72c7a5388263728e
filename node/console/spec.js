// A room's spec: shown, and edited without its secrets ever coming to the page.
/** @import { Room } from "./room.js" */
import { ApiError } from "./api.js";
import { jsonView } from "./content.js";
import { fill, form, h, sync } from "./dom.js";
import { indented } from "./format.js";
import { jsonControl } from "./schema-form.js";
import { ErrorBanner, button, submitButton } from "./widgets.js";

const exampleServer = { command: "npx", args: ["-y", "@modelcontextprotocol/server-filesystem", "."] };

/** @param {string} detail */
const badSpec = (detail) => new ApiError({ code: "invalid_config", detail });

/** A field for a spec, or for part of one. @param {string} json @param {ErrorBanner} errorBanner */
export function specField(json, errorBanner) {
  const control = jsonControl(indented(json), false);
  const element = /** @type {HTMLTextAreaElement} */ (control.element);

  /** @returns {Record<string, any>} */
  function value() {
    let spec;
    try {
      spec = JSON.parse(control.json() ?? "{}");
    } catch (error) {
      throw badSpec(`this is not JSON (${error})`);
    }
    if (typeof spec !== "object" || !spec || Array.isArray(spec))
      throw badSpec("this must be a JSON object");
    return spec;
  }

  async function addExample() {
    const spec = value();
    let name = "files";
    for (let n = 2; spec.mcpServers?.[name]; n++) name = `files${n}`;
    spec.mcpServers = { ...spec.mcpServers, [name]: exampleServer };
    element.value = JSON.stringify(spec, null, 2);
    element.focus();
  }

  element.placeholder = JSON.stringify({ mcpServers: { files: exampleServer } }, null, 1).replace(/\n */g, " ");
  const example = button("Add an example server", () => errorBanner.watch(addExample), "plain");
  return { element, example, value };
}

/** @param {Room} room @param {string} shown @param {() => void} close */
function editor(room, shown, close) {
  const errorBanner = new ErrorBanner();
  const field = specField(shown, errorBanner);
  field.element.ariaLabel = "Spec as JSON";
  let known = shown;

  async function save() {
    const body = field.value();
    // This also keeps the PUT from making a room that was deleted meanwhile.
    const current = await room.api.read(`${room.path}/spec`);
    if (current !== known) {
      known = current;
      throw badSpec("the spec was changed elsewhere meanwhile; save again to replace that change");
    }
    await room.api.send("PUT", `${room.path}?secrets=keep`, { body });
    await room.refresh();
    close();
  }

  const element = form(
    "scroll stack spec",
    async () => void (await errorBanner.watch(save)),
    h("small", {}, "A *** keeps the secret behind it. Unless only its budget, labels or activity change, a running room finishes its work and retires."),
    field.element,
    errorBanner.element,
    h("div", { class: "buttons" }, submitButton("Save"), button("Discard", close), field.example),
  );
  return { element, field: field.element };
}

export class Spec {
  #room;
  #text = h("div");
  #edit = button("Edit", () => this.#openEditor());
  #view = h(
    "div",
    { class: "scroll stack", tabindex: 0 },
    h(
      "div",
      { class: "row" },
      h("small", {}, "Secrets are masked. What is not set here comes from the node's config."),
      this.#edit,
    ),
    this.#text,
  );
  element = h("div", {}, this.#view);

  /** @param {Room} room */
  constructor(room) {
    this.#room = room;
  }

  shown() {
    this.#room.refresh();
  }

  draw() {
    const { spec } = this.#room;
    this.#edit.hidden = !spec;
    sync(this.#text, [spec ?? "Loading…"], spec ? jsonView : (text) => h("small", {}, text), String);
  }

  #openEditor() {
    const { element, field } = editor(this.#room, this.#room.spec ?? "", () => {
      this.draw();
      fill(this.element, this.#view);
      this.#edit.focus();
    });
    fill(this.element, element);
    field.focus();
  }
}
