// The Files tab: one folder of the workspace, or the start of one file.
/** @import { Room } from "./room.js" */
/** @import { FileEntry, FolderPage } from "./types.js" */
/** @import { Path, Preview } from "./workspace.js" */
import { fileName } from "./arguments.js";
import { fill, h, sync } from "./dom.js";
import { FileActions } from "./file-actions.js";
import { moment, size } from "./format.js";
import { ErrorBanner, button, emptyState, smallButton } from "./widgets.js";
import { Workspace, previewBytes } from "./workspace.js";

/** What stands in place of a size. @type {Record<string, string>} */
const kinds = { directory: "folder", symlink: "link", other: "special" };

/** @param {FolderPage | Preview} found */
function contentView(found) {
  if ("entries" in found) return emptyState("This folder is empty");
  const { text, bytes } = found;
  if (bytes === 0) return emptyState("This file is empty");
  if (text.includes("\0")) return emptyState("This file is not text", `Download it to get its ${size(bytes)}.`);
  const extent = bytes > previewBytes ? `The first ${size(previewBytes)} of ${size(bytes)}` : size(bytes);
  return h("div", { class: "part" }, h("small", {}, extent), h("pre", {}, text));
}

export class Files {
  #room;
  #workspace;
  #actions;
  /** @type {Path} */
  #path = [];
  /** What is at the path. @type {FolderPage | Preview | undefined} */
  #found;
  #edition = 0;
  #reading = new AbortController();
  #errorBanner = new ErrorBanner();
  #crumbs = h("ol", { class: "crumbs", "aria-label": "Path" });
  /** @type {HTMLInputElement} */
  #picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => this.#uploadPicked() });
  #upload = button("Upload", () => this.#picker.click());
  #entries = h("ul", { class: "entries", "aria-label": "Entries" });
  #more = button("Show more", () => this.#showMore(), "earlier");
  #content = h("div");
  #body = h("div", { class: "scroll", tabindex: 0 }, this.#entries, this.#more, this.#content);

  /** @param {Room} room */
  constructor(room) {
    this.#room = room;
    this.#workspace = new Workspace(room);
    const actions = (this.#actions = new FileActions(this.#workspace, () => this.#refresh()));
    const buttons = h(
      "div",
      { class: "buttons" },
      button("Refresh", () => this.#refresh(), "plain"),
      button("Download", () => actions.download(this.#path)),
      this.#upload,
      this.#picker,
    );
    const bar = h("div", { class: "bar" }, this.#crumbs, buttons);
    const errors = [this.#errorBanner.element, actions.errorBanner.element];
    this.element = h("div", { class: "files" }, bar, ...errors, this.#body, actions.transfers);
    this.#show(undefined);
  }

  shown() {
    this.#refresh();
  }

  draw() {
    if (this.#edition !== this.#room.filesEdition) this.#refresh();
  }

  get #folder() {
    return this.#found && "entries" in this.#found ? this.#found : undefined;
  }

  /** @param {Path} path */
  #open(path) {
    this.#path = path;
    fill(this.#actions.errorBanner.element);
    this.#show(undefined);
    this.#refresh();
  }

  #refresh() {
    this.#edition = this.#room.filesEdition;
    this.#read((signal) => this.#workspace.read(this.#path, this.#folder?.entries.length ?? 0, signal));
  }

  #showMore() {
    const { entries = [], next } = this.#folder ?? {};
    if (!next) return;
    this.#read(async (signal) => {
      const page = await this.#workspace.readMore(this.#path, next, signal);
      return { entries: [...entries, ...page.entries], next: page.next };
    });
  }

  /** Only the newest reading counts. @param {(signal: AbortSignal) => Promise<FolderPage | Preview>} ask */
  async #read(ask) {
    this.#reading.abort();
    this.#reading = new AbortController();
    const signal = AbortSignal.any([this.#reading.signal, this.#room.signal]);
    let found;
    await this.#errorBanner.watch(async () => (found = await ask(signal)));
    if (!signal.aborted) this.#show(found);
  }

  /** @param {FolderPage | Preview | undefined} found */
  #show(found) {
    this.#found = found;
    const [path, folder] = [this.#path, this.#folder];
    const hadFocus = this.element.contains(document.activeElement);
    const paths = [[], ...path.map((_, i) => path.slice(0, i + 1))];
    sync(this.#crumbs, paths, (each) => this.#crumb(each));
    sync(this.#entries, folder?.entries ?? [], (entry) => this.#row(path, entry));
    sync(this.#content, found && !folder?.entries.length ? [found] : [], contentView);
    this.#more.hidden = !folder?.next;
    this.#upload.hidden = Boolean(found && !folder);
    if (hadFocus && !this.element.querySelector(":focus:not([hidden])")) this.#body.focus();
  }

  /** @param {Path} path */
  #crumb(path) {
    return h("li", {}, button(fileName(path.at(-1)?.name ?? "Workspace"), () => this.#open(path), "plain"));
  }

  /** @param {Path} folder @param {FileEntry} entry */
  #row(folder, entry) {
    const path = [...folder, entry];
    const name = fileName(entry.name);
    return h(
      "li",
      { "data-type": entry.type },
      Object.assign(button(name, () => this.#open(path), "plain name"), { title: name }),
      h("small", {}, kinds[entry.type] ?? size(entry.size)),
      h("small", { class: "when" }, moment(Date.parse(entry.modifiedAt))),
      smallButton("Download", `Download ${name}`, () => this.#actions.download(path)),
      smallButton("Delete", `Delete ${name}`, () => this.#actions.confirmDeletion(folder, entry)),
    );
  }

  #uploadPicked() {
    const files = [...(this.#picker.files ?? [])];
    // Or picking the same file again would be no change.
    this.#picker.value = "";
    this.#actions.upload(this.#path, files);
  }
}
