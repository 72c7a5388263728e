// The room's turns as its journal tells them, its open questions, and the box to write a prompt in.
/** @import { RoomNotice, Turn } from "./journal.js" */
/** @import { Room } from "./room.js" */
/** @import { Problem, Status } from "./types.js" */
import { forkedView, rewoundView } from "./checkpoint-views.js";
import { fill, form, h, keepingEnd, sync, syncViews } from "./dom.js";
import { clipped } from "./format.js";
import { isOpen } from "./outcomes.js";
import { questionCard } from "./question.js";
import { Steering } from "./steering.js";
import { TurnView, noticeOfRoom } from "./turn-view.js";
import { ErrorBanner, badge, button, cause, emptyState, messageField, submitButton } from "./widgets.js";

/** Not every pointer counts its clicks, and a key may be pressed twice. */
const doubleClickMs = 500;

/** @param {Room} room @returns {[string, Problem][]} */
function shortfallsOf({ journal, trouble }) {
  if (journal.refusal) return [["Only outcomes and open questions are shown", journal.refusal]];
  return journal.trouble && !trouble ? [["The journal cannot be read just now", journal.trouble]] : [];
}

/** @param {[string, Problem]} shortfall */
const shortfallView = ([title, problem]) =>
  h("div", { class: "notice", "data-tone": "busy" }, h("strong", {}, title), cause(problem));

/** Puts a mark, as `null`, after the old turns that the journal does not have. @param {Turn[]} turns */
function withJournalStart(turns) {
  const last = turns.findLastIndex(({ story, outcome }) => !story && !isOpen(outcome));
  const first = turns.findIndex(({ story }) => story);
  const start = first < 0 ? last + 1 : Math.min(first, last + 1);
  return start > 0 ? [...turns.slice(0, start), null, ...turns.slice(start)] : turns;
}

/** Puts each notice after the turn that it followed. @param {(Turn | null)[]} turns @param {RoomNotice[]} notices */
function withNotices(turns, notices) {
  const left = [...notices];
  const rows = turns.flatMap((turn) => {
    const later = left.findIndex(({ afterTurn }) => !turn?.story || afterTurn >= turn.outcome.turn);
    return [...left.splice(0, later < 0 ? left.length : later), turn];
  });
  return [...rows, ...left];
}

const journalStart = () => ({
  element: h("p", { class: "boundary" }, "The journal begins here. Of earlier turns, only outcomes are kept."),
});

export class Turns {
  #room;
  #forked;
  #errorBanner;
  /** Prompts go out one after another, to keep their order. */
  #sent = Promise.resolve();
  #cancelledAt = -Infinity;
  #pagesBack = 0;
  #agentless = false;
  #steering;
  #shortfalls = h("div", { class: "shortfalls", "aria-live": "polite" });
  #earlier = button("Show earlier", () => this.#showEarlier(), "earlier");
  #unsent = h("div");
  #tooLate = h("div", { role: "alert" });
  #turns = h("div");
  #questions = h("div", { "aria-live": "polite" });
  #nothing = h("div");
  #log = h(
    "div",
    { class: "scroll", tabindex: 0 },
    this.#earlier,
    this.#turns,
    this.#unsent,
    this.#tooLate,
    this.#questions,
    this.#nothing,
  );
  #send = submitButton("Send");
  #cancel = button("Cancel turn", () => this.#cancelOldest());
  prompt = messageField("Prompt", "Prompt the agent");
  #composer = form("composer", () => this.#submit(), this.prompt, this.#cancel, this.#send);

  /** @param {Room} room @param {(id: string) => void} forked */
  constructor(room, forked) {
    this.#room = room;
    this.#forked = forked;
    this.#errorBanner = new ErrorBanner(room);
    this.#steering = new Steering(room);
    const controls = [this.#errorBanner.element, this.#steering.element, this.#composer];
    this.element = h("div", { class: "turns" }, this.#shortfalls, this.#log, ...controls);
  }

  /** @param {Status} status */
  draw(status) {
    const { turns, openTurns, refusal } = this.#room.journal;
    const running = turns.find(({ outcome, story }) => outcome.status === "running" && !story?.interrupted);
    this.#agentless = status.agent === null;
    // These take their height from the log.
    keepingEnd(this.#log, () => {
      this.#composer.hidden = this.#agentless;
      this.#cancel.hidden = openTurns.length === 0;
      const steers = status.agent?.capabilities?.includes("steering") ?? true;
      this.#steering.draw(refusal || !steers ? undefined : running);
      sync(this.#shortfalls, shortfallsOf(this.#room), shortfallView);
    });
    this.drawLog();
  }

  /** This is all that streaming text needs. */
  drawLog() {
    const { pagesBack } = this.#room.journal;
    const log = this.#log;
    if (pagesBack === this.#pagesBack) return keepingEnd(log, () => this.#fillLog());
    // What was being read stays where it is.
    this.#pagesBack = pagesBack;
    const below = log.scrollHeight - log.scrollTop;
    this.#fillLog();
    log.scrollTop = log.scrollHeight - below;
  }

  #fillLog() {
    const { journal, questions } = this.#room;
    const { turns, notices } = journal;
    if (!journal.hasEarlier && document.activeElement === this.#earlier) this.#log.focus();
    this.#earlier.hidden = !journal.hasEarlier;
    syncViews(
      this.#turns,
      journal.refusal ? turns : withNotices(withJournalStart(turns), notices),
      (row) => this.#rowView(row),
      (row) => `${journal.incarnation} ${row && "notice" in row ? `notice ${row.notice.seq}` : row?.outcome.turn}`,
    );
    sync(
      this.#questions,
      questions,
      (each) => questionCard(this.#room, each, (inTime) => this.#answered(inTime)),
      ({ id, expiresAt }) => `${id} ${expiresAt}`,
    );
    const empty = turns.length + notices.length + questions.length + this.#unsent.childElementCount === 0;
    sync(this.#nothing, empty ? [[journal.loaded, this.#agentless]] : [], ([loaded, agentless]) => {
      if (agentless)
        return emptyState("This room has no agent", "It lends its tools to MCP clients and the API.");
      if (!loaded) return emptyState("Reading the journal…");
      return emptyState("No turns yet", "Enter sends a prompt, and Shift+Enter adds a line.");
    });
  }

  /** @param {Turn | RoomNotice | null} row @returns {import("./dom.js").View<any>} */
  #rowView(row) {
    if (!row) return journalStart();
    if ("notice" in row) {
      const { notice } = row;
      if (notice.type === "rewound") return rewoundView(this.#room, notice);
      return { element: notice.type === "forked" ? forkedView(this.#room, notice) : noticeOfRoom(notice) };
    }
    const number = row.outcome.turn;
    return new TurnView(this.#room, number, () => this.#cancelTurn(number), this.#forked);
  }

  async #showEarlier() {
    if (this.#earlier.ariaDisabled === "true") return;
    this.#earlier.ariaDisabled = "true";
    await this.#errorBanner.watch(() => this.#room.journal.readEarlier());
    this.#earlier.ariaDisabled = "false";
  }

  #submit() {
    const text = this.prompt.value;
    if (!text.trim()) return;
    this.prompt.value = "";
    const sending = h(
      "article",
      { class: "turn" },
      h("header", {}, badge("sending")),
      h("p", { class: "text prompt" }, clipped(text)),
    );
    this.#unsent.append(sending);
    fill(this.#tooLate);
    this.#log.scrollTop = this.#log.scrollHeight;
    this.#sent = this.#sent.then(async () => {
      if (!(await this.#errorBanner.watch(() => this.#room.prompt(text))))
        this.prompt.value = [this.prompt.value, text].filter(Boolean).join("\n");
      sending.remove();
    });
  }

  /** @param {boolean} inTime */
  #answered(inTime) {
    if (inTime) return fill(this.#tooLate);
    const notice = h(
      "div",
      { class: "notice row", "data-tone": "busy" },
      h(
        "p",
        {},
        h("strong", {}, "Already answered"),
        "Your answer was not used: another came first, or the time ran out.",
      ),
      button("OK", () => fill(this.#tooLate), "plain"),
    );
    fill(this.#tooLate, notice);
    notice.scrollIntoView({ block: "nearest" });
  }

  #cancelOldest() {
    if (performance.now() - this.#cancelledAt < doubleClickMs) return;
    this.#cancelledAt = performance.now();
    const [oldest] = this.#room.journal.openTurns;
    if (oldest) this.#cancelTurn(oldest.turn);
  }

  /** @param {number} number */
  #cancelTurn(number) {
    this.#errorBanner.watch(() => this.#room.post(`turns/${number}/cancel`));
    this.prompt.focus();
  }
}
