// Small parts that several views show.
/** @import { Child } from "./dom.js" */
/** @import { Problem } from "./types.js" */
import { nodeReturn, problemOf } from "./api.js";
import { fill, h } from "./dom.js";

/** The colour of each state and outcome. Any other is grey. */
const tones = new Map(
  Object.entries({
    good: ["live", "ready", "completed", "ok"],
    busy: ["starting", "connecting", "waiting", "queued", "warning", "degraded", "interrupted", "retry", "not_recorded"],
    active: ["running", "thinking", "tool"],
    leaving: ["retiring"],
    bad: ["stuck", "failed", "error", "timed_out", "denied"],
  }).flatMap(([tone, states]) => states.map((state) => [state, tone])),
);

/** @param {string} state */
export const toneOf = (state) => tones.get(state) ?? "quiet";

/** @param {string} state */
export const dot = (state) => h("span", { class: "dot", "data-tone": toneOf(state) });

/** @param {string} state */
export const badge = (state) =>
  h("span", { class: "badge", "data-tone": toneOf(state) }, state.replace("_", " "));

/** @param {Problem} problem */
export const cause = ({ code, detail }) =>
  h("p", { class: "cause" }, h("code", {}, code), " ", detail);

/** By a double-click's second click, another turn or question may be under the pointer. @param {MouseEvent} event */
const isRepeat = (event) => event.detail > 1;

/** @param {string} label @param {() => void} act @param {string} [className] */
export const button = (label, act, className) =>
  h("button", { type: "button", class: className, onclick: (click) => isRepeat(click) || act() }, label);

/** One of many alike, which its name tells apart. @param {string} label @param {string} name @param {() => void} act */
export const smallButton = (label, name, act) => Object.assign(button(label, act, "plain"), { ariaLabel: name });

/** @param {string} label */
export const submitButton = (label, className = "primary") =>
  h("button", { class: className, onclick: (click) => isRepeat(click) && click.preventDefault() }, label);

/** Enter submits its form, and Shift+Enter adds a line. @param {string} label @param {string} placeholder */
export function messageField(label, placeholder) {
  const field = h("textarea", { rows: 1, "aria-label": label, placeholder });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.form?.requestSubmit();
  });
  return field;
}

/** @param {string} label @param {Element} control @param {string} [hint] */
export const labelled = (label, control, hint) =>
  h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));

/** A server chose the URL, so only a web page is linked, and its host is shown. @param {string} url */
export function outsideLink(url) {
  const target = URL.canParse(url) ? new URL(url) : undefined;
  if (target?.protocol !== "http:" && target?.protocol !== "https:")
    return h("span", {}, "Not an http or https link: ", h("code", {}, url));
  const attributes = { href: target.href, target: "_blank", rel: "noopener noreferrer" };
  return h("a", attributes, `Open ${target.host}`);
}

/** Errors of the node as a whole, or of a proxy in front of it. */
const outage = /^(unreachable|no_answer|unavailable|http_5..)$/;

/** The place where an action says why it failed, until the node or the room recovers. */
export class ErrorBanner {
  element = h("div", { class: "complaint", role: "alert" });
  #room;

  /** @param {{ recovery: () => Promise<void> }} [room] */
  constructor(room) {
    this.#room = room;
  }

  /** Gives whether the action succeeded. @param {() => Promise<unknown>} action */
  async watch(action) {
    fill(this.element);
    try {
      await action();
      return true;
    } catch (error) {
      const withdrawn = error instanceof DOMException && error.name === "AbortError";
      if (!withdrawn) this.#show(problemOf(error));
      return false;
    }
  }

  /** @param {Problem} problem */
  #show(problem) {
    const line = cause(problem);
    fill(this.element, line);
    if (outage.test(problem.code)) nodeReturn.next().then(() => line.remove());
    this.#room?.recovery().then(() => line.remove());
  }
}

/** Shows a modal dialog, which is removed when it closes. @param {string} title @param {Child[]} content */
export function openDialog(title, ...content) {
  const attributes = { "aria-label": title, onclose: () => dialog.remove() };
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", attributes, h("h2", {}, title), ...content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {string} title @param {Child[]} content */
export const emptyState = (title, ...content) =>
  h("div", { class: "empty" }, h("strong", {}, title), ...content);
