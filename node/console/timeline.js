// Generations, turns and calls, as bars on one axis.
/** @import { Span } from "./history.js" */
import { fill, h, keepingEnd, setText, sync } from "./dom.js";
import { clock, duration } from "./format.js";
import { badge, cause, emptyState, toneOf } from "./widgets.js";

/**
 * Gives a time's place, in percent. A call takes milliseconds and a generation hours, so the axis
 * keeps the order of all moments, and gives each gap between them the logarithm of its length.
 * @param {Span[]} spans @param {number} now
 */
function axisOf(spans, now) {
  const moments = spans.flatMap(({ start, end, phases }) => [
    start,
    end ?? now,
    ...phases.map((phase) => phase.start),
  ]);
  const times = [...new Set(moments)].filter(Number.isFinite).sort((a, b) => a - b);
  const places = new Map();
  let length = 0;
  for (const [i, time] of times.entries()) {
    length += Math.log1p((time - (times[i - 1] ?? time)) / 5);
    places.set(time, length);
  }
  return (/** @type {number} */ time) => (100 * (places.get(time) ?? 0)) / (length || 1);
}

/** @param {Span} span */
const phasesOf = ({ phases, state, start }) => (phases.length > 0 ? phases : [{ state, start }]);

/** @param {Span} span */
function row(span) {
  const timed = Number.isFinite(span.start);
  const bars = phasesOf(span).map(({ state }) => h("i", { "data-tone": toneOf(state), title: state }));
  return h(
    "li",
    { "data-kind": span.kind, "data-depth": span.depth },
    h("time", {}, timed && clock(span.start)),
    h("span", { class: "name", title: span.label }, span.label),
    h("span", {}, span.state && badge(span.state)),
    h("span", { class: "took" }),
    h("span", { class: "track", "aria-hidden": "true" }, ...(span.state ? bars : [])),
    ...span.errors.map(cause),
  );
}

/** @param {Element} item @param {Span} span @param {number} now @param {(time: number) => number} place */
function stretch(item, span, now, place) {
  const [, , , took, track] = item.children;
  const end = span.end ?? now;
  setText(took, end > span.start ? duration(end - span.start) : "");
  const phases = phasesOf(span);
  for (const [i, bar] of [...track.querySelectorAll("i")].entries()) {
    const left = place(phases[i].start);
    bar.style.left = `${left}%`;
    bar.style.width = `${place(phases[i + 1]?.start ?? end) - left}%`;
  }
}

export class Timeline {
  #rows = h("ol");
  #nothing = h("div");
  #log = h("div", { class: "scroll", tabindex: 0 }, this.#rows, this.#nothing);
  element = h(
    "section",
    { class: "panel timeline", "aria-label": "Timeline" },
    h("header", {}, h("h2", {}, "Timeline"), h("small", {}, "Long gaps are drawn shorter")),
    this.#log,
  );

  constructor() {
    fill(this.#nothing, emptyState("No recent events", "Any work starts an idle room."));
  }

  /** @param {Span[]} spans */
  draw(spans) {
    // The node's clock may be ahead of this one.
    const now = Math.max(Date.now(), ...spans.map(({ start, end }) => end || start || 0));
    const place = axisOf(spans, now);
    keepingEnd(this.#log, () => {
      sync(this.#rows, spans, row);
      for (const [i, span] of spans.entries()) stretch(this.#rows.children[i], span, now, place);
      this.#nothing.hidden = spans.length > 0;
    });
  }
}
