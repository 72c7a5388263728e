// A journal's stream, opened again from its last entry whenever it breaks.
import { type EventSourceMessage, createParser } from "eventsource-parser";
import type { Connection } from "./connection.js";
import { Drafts } from "./drafts.js";
import { noAnswer } from "./error.js";
import type { Abortable, JournalItem } from "./types.js";

export interface FollowOptions extends Abortable {
  /** The `seq` of the last entry that you have. */
  after?: number | undefined;
}

/** Ends when the body does, breaks or falls silent. A node sends a comment every 15 seconds. */
async function* eventsIn(body: ReadableStream<Uint8Array>, silenceMs: number, signal?: AbortSignal) {
  const reader = body.getReader();
  const close = (): void => void reader.cancel().catch(() => undefined);
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  const decoder = new TextDecoder();
  signal?.addEventListener("abort", close);
  try {
    while (!signal?.aborted) {
      const timer = setTimeout(close, silenceMs);
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      clearTimeout(timer);
      if (!value) return;
      parser.feed(decoder.decode(value, { stream: true }));
      yield* events.splice(0);
    }
  } finally {
    signal?.removeEventListener("abort", close);
    close();
  }
}

/** It gives a `synced` for each stream that it opens. */
export async function* follow(
  connection: Connection,
  id: string,
  { after = 0, turn, signal }: FollowOptions & { turn?: number },
): AsyncGenerator<JournalItem, never> {
  const drafts = new Drafts();
  for (let retries = connection.retries(true); ; ) {
    try {
      const params = { path: { id }, query: { after, turn } };
      const headers = { Accept: "text/event-stream" };
      const body = await connection.attempt(
        (init) => connection.api.GET("/v1/rooms/{id}/journal", { ...init, params, headers, parseAs: "stream" }),
        signal,
      );
      drafts.beginAnew();
      for await (const { event, data } of body ? eventsIn(body, connection.timeoutMs, signal) : []) {
        const item = { ...(JSON.parse(data) as object), type: event } as JournalItem;
        if ("seq" in item) after = item.seq;
        if (item.type === "pruned") after = item.first - 1;
        retries = connection.retries(true);
        for (const each of drafts.take(item)) {
          signal?.throwIfAborted();
          yield each;
        }
      }
      throw noAnswer("the journal's stream ended");
    } catch (error) {
      await retries.after(error, signal);
    }
  }
}
