// The files that a turn changed, which open to its patch.
/** @import { Room } from "./room.js" */
/** @import { EntryOf, FileChange } from "./types.js" */
import { startOf } from "./api.js";
import { fileName } from "./arguments.js";
import { fill, h } from "./dom.js";
import { download } from "./download.js";
import { counted } from "./format.js";
import { patchViews } from "./patch.js";
import { ErrorBanner, button } from "./widgets.js";

const mostListed = 100;
const mostPatchBytes = 4 * 1024 * 1024;
const accept = "text/x-diff";

/** @param {FileChange} change */
function changeView({ path, oldPath, status, additions, deletions, binary }) {
  const name = oldPath ? `${fileName(oldPath)} → ${fileName(path)}` : fileName(path);
  return h(
    "li",
    {},
    h("small", { class: "status" }, status),
    h("span", { class: "name", title: name }, name),
    binary && h("small", {}, "binary"),
    additions > 0 && h("small", { class: "added" }, `+${additions.toLocaleString("en")}`),
    deletions > 0 && h("small", { class: "deleted" }, `−${deletions.toLocaleString("en")}`),
  );
}

/** A patch is large, so it is held only while it is looked at. @param {Room} room @param {number} turn */
function diffView({ api, id, path, signal: left }, turn) {
  const route = `${path}/turns/${turn}/diff`;
  const errorBanner = new ErrorBanner();
  const patch = h("div", { class: "patch", tabindex: 0, role: "group", "aria-label": `Diff of turn ${turn}` });
  const save = () => errorBanner.watch(() => download(api, route, `${id}-turn-${turn}.patch`, { accept }));
  const footer = h("footer", {}, errorBanner.element, button("Download the patch", save, "plain"));
  let reading = new AbortController();

  async function ontoggle() {
    reading.abort();
    fill(patch, details.open && h("small", {}, "Loading…"));
    if (!details.open) return;
    reading = new AbortController();
    const signal = AbortSignal.any([reading.signal, left]);
    const read = await errorBanner.watch(async () => {
      const response = await api.send("GET", route, { headers: { accept }, signal });
      const { text, cut } = await startOf(response, mostPatchBytes, signal);
      fill(patch, ...patchViews(text, cut));
    });
    if (signal.aborted) return;
    if (!read) fill(patch);
    details.scrollIntoView({ block: "nearest" });
  }

  /** @type {HTMLDetailsElement} */
  const details = h("details", { ontoggle }, h("summary", {}, "Diff"), patch, footer);
  return details;
}

/** @param {Room} room @param {EntryOf<"files.changed">} entry */
export function changesView(room, { turn, files, more = 0 }) {
  const listed = files.slice(0, mostListed);
  const unlisted = files.length - listed.length + more;
  return h(
    "div",
    { class: "changes" },
    h("small", {}, `${counted(files.length + more, "file")} changed`),
    h(
      "ul",
      { "aria-label": "Changed files" },
      ...listed.map(changeView),
      unlisted > 0 && h("li", {}, h("small", {}, `and ${counted(unlisted, "more file")}`)),
    ),
    room.status?.checkpoints && diffView(room, turn),
  );
}
