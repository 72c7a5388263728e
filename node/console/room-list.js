// The searchable list of rooms. Only the rows in view are in the page, however many rooms there are.
/** @import { RoomIndex } from "./room-index.js" */
/** @import { Status } from "./types.js" */
import { h, oncePerFrame, setText, sync } from "./dom.js";
import { counted } from "./format.js";
import { faultsOf, summaryOf } from "./summary.js";
import { dot, toneOf } from "./widgets.js";

const rowHeight = 34;
const spareRows = 6;

/** @type {Record<string, (room: Status) => boolean>} */
const filters = {
  All: () => true,
  Running: (room) => room.state !== "idle",
  Waiting: (room) => room.activity.kind === "waiting",
  Failed: (room) => faultsOf(room) > 0,
};

/** A word, or a label with a value in quotes, in which a backslash escapes. */
const searchTerm = /([^\s:]+):"((?:[^"\\]|\\.)*)"|\S+/g;

/** `NAME:VALUE` fits exactly that label, and `NAME:` any value. @param {RegExpMatchArray} term @returns {(room: Status) => boolean} */
function testFor([word, quotedName, quoted]) {
  const [, name = quotedName, bare] = (!quotedName && /^([^:]+):(.*)/.exec(word)) || [];
  const value = quoted?.replace(/\\(.)/g, "$1") ?? (bare || undefined);
  const lower = word.toLowerCase();
  return ({ id, workspace, lastError, labels = {} }) => {
    if (name && Object.hasOwn(labels, name)) return value === undefined || labels[name] === value;
    return `${id} ${workspace} ${lastError?.code ?? ""} ${Object.values(labels).join(" ")}`.toLowerCase().includes(lower);
  };
}

export class RoomList {
  #roomIndex;
  #open;
  /** @type {Status[]} */
  #matches = [];
  #filter = "All";
  /** The room that Enter would open, and the one that is open. */
  #cursor = "";
  #current = "";

  search = h("input", {
    type: "search",
    role: "combobox",
    placeholder: "Search rooms",
    "aria-label": "Search rooms",
    "aria-controls": "rooms",
    "aria-expanded": "true",
    autocomplete: "off",
    spellcheck: "false",
    oninput: () => this.#narrow(),
    onkeydown: (event) => this.#onKey(event),
  });
  #rows = h("div", { role: "presentation", class: "rows" });
  #list = h(
    "div",
    {
      id: "rooms",
      role: "listbox",
      "aria-label": "Rooms",
      tabindex: 0,
      onscroll: oncePerFrame(() => this.#drawRows()),
      onkeydown: (event) => this.#onKey(event),
    },
    this.#rows,
  );
  #chips = Object.keys(filters).map((name) => {
    const count = h("b");
    const onclick = () => this.#narrow(name);
    return { name, count, chip: h("button", { type: "button", onclick }, count, " ", name) };
  });
  #total = h("p", { class: "total" });
  element = h(
    "nav",
    { "aria-label": "Rooms" },
    h("div", { class: "search" }, this.search, h("kbd", { "aria-hidden": "true" }, "/")),
    h("div", { class: "filters" }, ...this.#chips.map(({ chip }) => chip)),
    this.#list,
    this.#total,
  );

  /** @param {RoomIndex} roomIndex @param {(id: string) => void} open */
  constructor(roomIndex, open) {
    this.#roomIndex = roomIndex;
    this.#open = open;
    new ResizeObserver(() => this.#drawRows()).observe(this.#list);
  }

  /** @param {string} id */
  select(id) {
    this.#current = this.#cursor = id;
    this.#drawRows();
  }

  /** @param {string} name @param {string} value */
  filterBy(name, value) {
    this.search.value = `${name}:${/^[^\s"]+$/.test(value) ? value : JSON.stringify(value)}`;
    this.#narrow("All");
  }

  draw() {
    const tests = [...this.search.value.matchAll(searchTerm)].map(testFor);
    const all = [...this.#roomIndex.rooms];
    const found = tests.length > 0 ? all.filter((room) => tests.every((fits) => fits(room))) : all;
    for (const { name, count, chip } of this.#chips) {
      const rooms = found.filter(filters[name]);
      if (name === this.#filter) this.#matches = rooms;
      setText(count, rooms.length.toLocaleString("en"));
      chip.ariaPressed = String(name === this.#filter);
    }
    const shown = this.#matches.length;
    const part = shown < all.length ? `${shown.toLocaleString("en")} of ` : "";
    setText(this.#total, this.#roomIndex.listed ? part + counted(all.length, "room") : "Loading…");
    this.#drawRows();
  }

  #narrow(filter = this.#filter) {
    this.#filter = filter;
    this.draw();
    const exact = this.#matches.findIndex((room) => room.id === this.search.value.trim());
    this.#moveTo(Math.max(exact, 0));
  }

  #drawRows() {
    const { scrollTop, clientHeight } = this.#list;
    const count = this.#matches.length;
    const inView = Math.ceil(clientHeight / rowHeight);
    const top = Math.min(Math.floor(scrollTop / rowHeight), count - inView);
    const first = Math.max(0, top - spareRows);
    const rows = this.#matches.slice(first, first + inView + 2 * spareRows).map((room, i) => ({
      id: room.id,
      summary: summaryOf(room),
      index: first + i,
      count,
      atCursor: room.id === this.#cursor,
      current: room.id === this.#current,
    }));
    this.#rows.style.height = `${count * rowHeight}px`;
    sync(this.#rows, rows, (row) => this.#row(row));
    const active = rows.some((row) => row.atCursor) ? `room-${this.#cursor}` : "";
    for (const owner of [this.search, this.#list])
      owner.setAttribute("aria-activedescendant", active);
  }

  /** @param {{ id: string, summary: string, index: number, count: number, atCursor: boolean, current: boolean }} row */
  #row({ id, summary, index, count, atCursor, current }) {
    const row = h(
      "div",
      {
        id: `room-${id}`,
        role: "option",
        title: id,
        "aria-selected": String(atCursor),
        "aria-current": String(current),
        "aria-posinset": index + 1,
        "aria-setsize": count,
        // A busy room's row may be replaced between the press and the release.
        onmousedown: (event) => event.button === 0 && this.#open(id),
      },
      dot(summary),
      h("span", { class: "name" }, id),
      h("span", { class: "summary", "data-tone": toneOf(summary) }, summary),
    );
    Object.assign(row.style, { top: `${index * rowHeight}px`, height: `${rowHeight}px` });
    return row;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const at = this.#matches.findIndex((room) => room.id === this.#cursor);
    const page = Math.floor(this.#list.clientHeight / rowHeight);
    /** @type {Record<string, number>} */
    const targets = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + page, PageUp: at - page };
    if (event.target === this.#list) Object.assign(targets, { Home: 0, End: Infinity });
    if (event.key in targets) this.#moveTo(targets[event.key]);
    else if (event.key === "Enter" && at >= 0) this.#open(this.#cursor);
    else return;
    event.preventDefault();
  }

  /** @param {number} wanted */
  #moveTo(wanted) {
    const index = Math.max(0, Math.min(wanted, this.#matches.length - 1));
    this.#cursor = this.#matches[index]?.id ?? "";
    const top = index * rowHeight;
    const least = top + rowHeight - this.#list.clientHeight;
    this.#list.scrollTop = Math.max(least, Math.min(this.#list.scrollTop, top));
    this.#drawRows();
  }
}
