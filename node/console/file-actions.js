// Downloading, uploading and deleting files, with what is under way and what went wrong.
/** @import { FileEntry } from "./types.js" */
/** @import { Path, Workspace } from "./workspace.js" */
import { fileName } from "./arguments.js";
import { h } from "./dom.js";
import { counted } from "./format.js";
import { askToAct } from "./room-dialogs.js";
import { ErrorBanner, smallButton, submitButton } from "./widgets.js";

export class FileActions {
  errorBanner = new ErrorBanner();
  transfers = h("ul", { class: "calls transfers", "aria-label": "Transfers", "aria-live": "polite" });
  #workspace;
  #changed;

  /** @param {Workspace} workspace @param {() => void} changed */
  constructor(workspace, changed) {
    this.#workspace = workspace;
    this.#changed = changed;
  }

  /** @param {Path} path */
  download(path) {
    const doing = `Downloading ${fileName(path.at(-1)?.name ?? "the workspace")}`;
    this.#transfer(doing, (signal) => this.#workspace.download(path, signal));
  }

  /** Stops at the first that fails. @param {Path} folder @param {File[]} files */
  async upload(folder, files, replace = false) {
    /** @type {File[]} */
    const taken = [];
    for (const file of files) {
      const sent = await this.#transfer(`Uploading ${fileName(file.name)}`, async (signal) => {
        if (!(await this.#workspace.upload(folder, file, { replace, signal }))) taken.push(file);
      });
      if (!sent) break;
    }
    this.#changed();
    if (taken.length > 0) this.#confirmReplacing(folder, taken);
  }

  /** @param {Path} folder @param {FileEntry} entry */
  confirmDeletion(folder, entry) {
    const isFolder = entry.type === "directory";
    const act = () => this.#workspace.remove([...folder, entry], isFolder).finally(this.#changed);
    const submit = submitButton("Delete", "danger");
    askToAct(
      `Delete ${fileName(entry.name)}?`,
      { errorBanner: new ErrorBanner(), act, submit, busy: "Deleting…", back: "Keep it" },
      h("p", {}, isFolder ? "The folder is erased, with all that is in it." : "It is erased from the workspace."),
    );
  }

  /** @param {Path} folder @param {File[]} files */
  #confirmReplacing(folder, files) {
    const act = async () => void this.upload(folder, files, true);
    const submit = submitButton("Replace", "danger");
    askToAct(
      `Replace ${counted(files.length, "file")}?`,
      { errorBanner: new ErrorBanner(), act, submit, busy: "Replacing…", back: "Cancel" },
      h("p", {}, "The folder already has:"),
      h("pre", {}, files.map(({ name }) => fileName(name)).join("\n")),
    );
  }

  /** @param {string} doing @param {(signal: AbortSignal) => Promise<unknown>} run */
  async #transfer(doing, run) {
    const stop = new AbortController();
    const cancel = smallButton("Cancel", `Cancel: ${doing}`, () => stop.abort());
    const line = h("li", {}, h("span", { class: "name" }, `${doing}…`), cancel);
    this.transfers.append(line);
    const done = await this.errorBanner.watch(() => run(stop.signal));
    line.remove();
    return done;
  }
}
