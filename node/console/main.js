// The page: the list of rooms beside the room that the address names, as in #/rooms/ID.
import { RoomIndex } from "./room-index.js";
import { fill, h, oncePerFrame, setText } from "./dom.js";
import { askForNewRoom } from "./room-dialogs.js";
import { RoomList } from "./room-list.js";
import { RoomView } from "./room-view.js";
import { signIn, signOut } from "./sign-in.js";
import { restoreTheme, themeButton } from "./theme.js";
import { button, emptyState } from "./widgets.js";

restoreTheme();
const api = await signIn();
api.probe();

const main = h("main");
const link = h("span", { class: "link", role: "status" });
const roomIndex = new RoomIndex(api, oncePerFrame(drawRoomIndex));
const list = new RoomList(roomIndex, open);
/** @type {RoomView | undefined} */
let view;

/** @type {Record<string, { does: string, run: () => void }>} */
const shortcuts = {
  "/": { does: "Search the rooms, then ↑ ↓ and Enter", run: focusSearch },
  n: { does: "Make a room", run: () => askForNewRoom(api, relistAndOpen) },
  p: { does: "Write a prompt in the open room", run: () => view?.focusPrompt() },
};

function drawRoomIndex() {
  list.draw();
  const cutOff = roomIndex.trouble?.code === "no_answer" ? "Not answering" : "Reconnecting…";
  setText(link, roomIndex.connected ? "Connected" : cutOff);
  link.dataset.tone = roomIndex.connected ? "good" : "bad";
}

function focusSearch() {
  list.search.focus();
  list.search.select();
}

/** @param {string} id Empty for no room. */
function open(id) {
  location.hash = id ? `/rooms/${id}` : "";
}

/** @param {string} id */
function relistAndOpen(id) {
  roomIndex.list();
  open(id);
}

/** A deletion can take long, and another room may be open by then. @param {string} id */
function onDeleted(id) {
  roomIndex.list();
  if (addressedRoom() === id) open("");
}

function addressedRoom() {
  return /^#\/rooms\/([A-Za-z0-9][\w.-]*)$/.exec(location.hash)?.[1] ?? "";
}

function welcome() {
  const keys = Object.entries(shortcuts).flatMap(([key, { does }]) => [
    h("dt", {}, h("kbd", {}, key)),
    h("dd", {}, does),
  ]);
  return emptyState("Choose a room", h("dl", { class: "keys" }, ...keys));
}

function route() {
  const id = addressedRoom();
  if (id === view?.id) return;
  view?.close();
  view = id
    ? new RoomView(api, id, onDeleted, relistAndOpen, roomIndex.update.bind(roomIndex), list.filterBy.bind(list))
    : undefined;
  fill(main, view?.element ?? welcome());
  list.select(id);
  document.title = id ? `${id} · roomhost` : "roomhost";
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  if (target instanceof HTMLElement && target.matches("input, textarea, select")) {
    if (key === "Escape") target.blur();
  } else if (Object.hasOwn(shortcuts, key)) {
    event.preventDefault();
    shortcuts[key].run();
  }
}

fill(
  document.body,
  h(
    "aside",
    {},
    h("header", {}, h("a", { class: "brand", href: "#" }, "roomhost"), button("New room", shortcuts.n.run)),
    list.element,
    h("footer", {}, link, themeButton(), button("Sign out", signOut, "plain")),
  ),
  main,
);
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
route();
