// The texts that are being written. A new stream repeats a text from its start, and so may an agent that
// was resumed. A replay or a slow stream leaves deltas out. The reader gets each part once all the same.
import type { Delta, Discard, JournalItem, Schemas } from "./types.js";

const unspaced = (text: string): string => text.replace(/\s/g, "");

class Draft {
  /** What the reader has had. */
  #shown = "";
  /** How much of that has come since the text last began anew. */
  heard = 0;

  constructor(readonly key: Pick<Delta, "turn" | "kind">) {}

  *add(text: string): Generator<Delta | Discard> {
    const repeated = this.#shown.slice(this.heard, this.heard + text.length);
    if (!text.startsWith(repeated)) {
      const whole = this.#shown.slice(0, this.heard) + text;
      yield* this.discard();
      yield* this.add(whole);
      return;
    }
    const fresh = text.slice(repeated.length);
    this.heard += text.length;
    this.#shown += fresh;
    if (fresh) yield { type: "delta", ...this.key, text: fresh };
  }

  *conclude({ text, cut }: Schemas["MessageEntry" | "ThinkingEntry"]): Generator<Delta | Discard> {
    if (!text.startsWith(this.#shown)) {
      // An agent may space its final text otherwise than the deltas that it was made from.
      if (cut ? this.#shown.startsWith(text) : unspaced(text) === unspaced(this.#shown)) return;
      yield* this.discard();
    }
    this.heard = 0;
    yield* this.add(text);
  }

  *discard(): Generator<Discard> {
    if (this.#shown) yield { type: "discard", ...this.key };
    this.#shown = "";
    this.heard = 0;
  }
}

export class Drafts {
  readonly #open = new Map<string, Draft>();

  #of(turn: number, kind: Delta["kind"]): Draft {
    const draft = this.#open.get(`${turn} ${kind}`) ?? new Draft({ turn, kind });
    this.#open.set(`${turn} ${kind}`, draft);
    return draft;
  }

  beginAnew(): void {
    for (const draft of this.#open.values()) draft.heard = 0;
  }

  /** What the reader gets for an item of the stream. */
  *take(item: JournalItem): Generator<JournalItem> {
    if (item.type === "delta") {
      yield* this.#of(item.turn, item.kind).add(item.text);
      return;
    }
    if (item.type === "message" || item.type === "thinking") {
      yield* this.#of(item.turn, item.type).conclude(item);
      this.#open.delete(`${item.turn} ${item.type}`);
    } else if (item.type === "turn.resumed") {
      this.beginAnew();
    } else if (item.type === "turn.ended" || item.type === "pruned") {
      for (const [name, draft] of this.#open) {
        if (item.type === "turn.ended" && item.turn !== draft.key.turn) continue;
        yield* draft.discard();
        this.#open.delete(name);
      }
    }
    yield item;
  }
}
