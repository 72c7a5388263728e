/** @import { Status } from "./types.js" */
import { h } from "./dom.js";

/** @typedef {{ element: HTMLElement, draw?: (status: Status) => void, shown?: () => void }} Page */

/** A panel that shows one of its pages. The arrow keys move between them. */
export class Tabs {
  #pages;
  #chosen = 0;
  #changed;

  /** @param {Record<string, Page>} pages @param {() => void} changed */
  constructor(pages, changed) {
    this.#changed = changed;
    this.#pages = Object.entries(pages).map(([name, page], index) => {
      Object.assign(page.element, { role: "tabpanel", ariaLabel: name });
      const tab = h("button", { role: "tab", onclick: () => this.choose(index) }, name);
      return { page, tab };
    });
    const tabs = this.#pages.map(({ tab }) => tab);
    /** @param {KeyboardEvent} event */
    const onkeydown = ({ key }) => {
      const step = { ArrowRight: 1, ArrowLeft: tabs.length - 1 }[key];
      if (!step) return;
      this.choose((this.#chosen + step) % tabs.length);
      tabs[this.#chosen].focus();
    };
    this.element = h(
      "section",
      { class: "panel work" },
      h("header", { role: "tablist", onkeydown }, ...tabs),
      ...this.#pages.map(({ page }) => page.element),
    );
    this.choose(0);
  }

  get page() {
    return this.#pages[this.#chosen].page;
  }

  /** @param {number} index */
  choose(index) {
    this.#chosen = index;
    for (const [i, { page, tab }] of this.#pages.entries()) {
      page.element.hidden = i !== index;
      tab.ariaSelected = String(i === index);
      tab.tabIndex = i === index ? 0 : -1;
    }
    this.page.shown?.();
    this.#changed();
  }

  /** Points to a page that wants attention. @param {number} index @param {boolean} wanted */
  flag(index, wanted) {
    this.#pages[index].tab.classList.toggle("flagged", wanted);
  }
}
