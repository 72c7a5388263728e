// All of the page is made through these. A string only ever becomes a text node.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Makes an element. An attribute that is a function is a listener, as in `onclick`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => void)>} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/** Leaves equal text alone, and with it a selection. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @type {WeakMap<Element, Map<string, Element>>} */
const madeFor = new WeakMap();

/**
 * Gives `parent` one child for each item. A child whose key is still wanted is kept, and with it
 * the focus, the selection and whatever was typed into it.
 * @template Item
 * @param {Element} parent @param {Item[]} items @param {(item: Item) => Element} make
 * @param {(item: Item) => string} [keyOf]
 */
export function sync(parent, items, make, keyOf = JSON.stringify) {
  const old = madeFor.get(parent) ?? new Map();
  const wanted = new Map();
  for (const item of items) {
    const key = keyOf(item);
    wanted.set(key, old.get(key) ?? make(item));
  }
  for (const [key, child] of old) if (!wanted.has(key)) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted.values()) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  madeFor.set(parent, wanted);
}

/** @template Item @typedef {{ element: Element, update?: (item: Item) => void }} View */

/** @type {WeakMap<Element, View<any>>} */
const viewOf = new WeakMap();

/**
 * Like `sync`, for children that change in place.
 * @template Item
 * @param {Element} parent @param {Item[]} items @param {(item: Item) => View<Item>} make
 * @param {(item: Item) => string} keyOf
 */
export function syncViews(parent, items, make, keyOf) {
  /** @param {Item} item */
  const makeElement = (item) => {
    const view = make(item);
    viewOf.set(view.element, view);
    return view.element;
  };
  sync(parent, items, makeElement, keyOf);
  for (const [i, child] of [...parent.children].entries()) viewOf.get(child)?.update?.(items[i]);
}

/** However often the result is called, `draw` runs once a frame. @param {() => void} draw */
export function oncePerFrame(draw) {
  let due = false;
  return () => {
    if (due) return;
    due = true;
    requestAnimationFrame(() => {
      due = false;
      draw();
    });
  };
}

/** Stays at the end of a log unless its reader has left it. @param {Element} log @param {() => void} change */
export function keepingEnd(log, change) {
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
  change();
  if (atEnd) log.scrollTop = log.scrollHeight;
}

/**
 * A form whose `submit` runs once at a time, and never leaves the page.
 * @param {string} className @param {() => Promise<void> | void} submit @param {Child[]} children
 */
export function form(className, submit, ...children) {
  let busy = false;
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    try {
      await submit();
    } finally {
      busy = false;
    }
  };
  return h("form", { class: className, onsubmit }, ...children);
}
