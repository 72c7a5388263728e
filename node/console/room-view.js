// One room: what it is doing, what went wrong, and what can be done to it.
/** @import { Api } from "./api.js" */
/** @import { Problem, Status } from "./types.js" */
import { ActorTree } from "./actor-tree.js";
import { h, oncePerFrame, setText, sync } from "./dom.js";
import { Files } from "./files.js";
import { confirmDeletion } from "./room-dialogs.js";
import { RoomFacts } from "./room-facts.js";
import { Room } from "./room.js";
import { Spec } from "./spec.js";
import { isDown, summaryOf } from "./summary.js";
import { Tabs } from "./tabs.js";
import { Timeline } from "./timeline.js";
import { askForScopedToken } from "./token-dialog.js";
import { Tools } from "./tools.js";
import { Turns } from "./turns.js";
import { ErrorBanner, badge, button, cause, emptyState, outsideLink } from "./widgets.js";

const turnsTab = 0;
const tickMs = 1000;

/** @typedef {{ title: string, tone: string, problem?: Problem, url?: string }} Notice */

/** @param {Status} status @param {Room} room @returns {Notice[]} */
function noticesOf({ state, lastError, servers, waitingToStart, waitingForAgent }, { trouble, history }) {
  const notices = [];
  if (trouble) notices.push({ title: "This view is not live", tone: "busy", problem: trouble });
  if (lastError) {
    const title = state === "stuck" ? "The room could not be closed" : "Last error";
    notices.push({ title, tone: "bad", problem: lastError });
  }
  const signIns = new Map(history.signIns);
  for (const { name, signInUrl } of servers) if (signInUrl) signIns.set(name, signInUrl);
  for (const { name, error } of servers.filter(isDown))
    if (!signIns.has(name) && error?.detail !== lastError?.detail)
      notices.push({ title: `The server ${name} is down`, tone: "busy", problem: error });
  if (state === "starting" && waitingToStart)
    notices.push({ title: "The room waits until fewer agents are starting", tone: "busy" });
  if (state === "starting" && waitingForAgent)
    notices.push({ title: "The room waits until another can spare its agent", tone: "busy" });
  for (const [name, url] of signIns)
    notices.push({ title: `The server ${name} needs you to sign in`, tone: "busy", url });
  return notices;
}

/** @param {Notice} notice */
function noticeView({ title, tone, problem, url }) {
  const content = [h("strong", {}, title), problem && cause(problem), url && outsideLink(url)];
  return h("div", { class: "notice", "data-tone": tone }, ...content);
}

export class RoomView {
  #room;
  #turns;
  #tabs;
  #ticker;
  #actions;
  #facts;
  #actors = new ActorTree();
  #timeline = new Timeline();
  #errorBanner;
  #state = h("span", { role: "status" });
  #workspace = h("p", { class: "workspace" });
  #notices = h("div", { class: "notices", "aria-live": "polite" });
  #absent = h("div");
  #body;
  #title;

  /**
   * @param {Api} api @param {string} id @param {(id: string) => void} deleted @param {(id: string) => void} forked
   * @param {(status: Status) => void} statusRead @param {(name: string, value: string) => void} labelChosen
   */
  constructor(api, id, deleted, forked, statusRead, labelChosen) {
    const redraw = oncePerFrame(() => this.#draw());
    const wrote = oncePerFrame(() => this.#turns.element.hidden || this.#turns.drawLog());
    const room = (this.#room = new Room(api, id, { changed: redraw, wrote, statusRead }));
    this.#errorBanner = new ErrorBanner(room);
    this.#facts = new RoomFacts(labelChosen);
    this.#turns = new Turns(room, forked);
    const pages = { Turns: this.#turns, Files: new Files(room), Tools: new Tools(room), Spec: new Spec(room) };
    this.#tabs = new Tabs(pages, redraw);
    this.#ticker = setInterval(redraw, tickMs);
    this.#actions = [
      this.#action("Start", ["idle"], "start"),
      this.#action("Drain", ["live"], "retire", { drain: true }),
      this.#action("Retire", ["starting", "live", "retiring", "stuck"], "retire"),
    ];
    this.#title = h("h1", { tabindex: -1 }, id);
    this.#body = h(
      "div",
      { class: "room", hidden: true },
      h(
        "header",
        {},
        h("div", { class: "identity" }, this.#title, this.#state, this.#workspace),
        h(
          "div",
          { class: "buttons" },
          ...this.#actions.map(({ element }) => element),
          button("Grant", () => askForScopedToken(api, id)),
          button("Delete", () => confirmDeletion(api, id, deleted), "danger"),
        ),
        this.#facts.element,
      ),
      h("div", { class: "above" }, this.#errorBanner.element, this.#notices),
      this.#tabs.element,
      this.#actors.element,
      this.#timeline.element,
    );
    this.element = h("div", {}, this.#body, this.#absent);
  }

  get id() {
    return this.#room.id;
  }

  focusPrompt() {
    this.#tabs.choose(turnsTab);
    this.#turns.prompt.focus();
  }

  close() {
    this.#room.leave();
    clearInterval(this.#ticker);
  }

  /** It is never `disabled`, which would lose the focus. @param {string} label @param {string[]} states @param {string} route @param {object} [body] */
  #action(label, states, route, body) {
    const { api } = this.#room;
    const post = () => this.#room.post(route, body);
    // Retiring at once is what frees the connections, so it is never refused.
    const ask = label === "Retire" ? post : () => api.hold(post);
    /** @type {HTMLButtonElement} */
    const element = button(label, () => {
      if (element.ariaDisabled !== "true") this.#errorBanner.watch(ask);
    });
    return { element, states };
  }

  #draw() {
    const { status, trouble, history, questions, usage } = this.#room;
    const missing = trouble?.code === "not_found" || !status;
    this.#body.hidden = missing;
    sync(this.#absent, missing ? [trouble ?? null] : [], (problem) =>
      problem ? emptyState("This room cannot be shown", cause(problem)) : emptyState("Loading…"),
    );
    if (missing) return;
    sync(this.#state, [summaryOf(status)], badge);
    setText(this.#workspace, status.workspace + (status.node ? ` on ${status.node}` : ""));
    this.#facts.draw(status, usage);
    for (const { element, states } of this.#actions)
      element.ariaDisabled = String(!states.includes(status.state));
    sync(this.#notices, noticesOf(status, this.#room), noticeView);
    const said = this.#errorBanner.element;
    said.hidden = Boolean(status.lastError && said.textContent?.endsWith(status.lastError.detail));
    this.#tabs.flag(turnsTab, questions.length > 0);
    this.#tabs.page.draw?.(status);
    this.#actors.draw(status, this.#room);
    this.#timeline.draw(history.spans);
  }
}
