// A transport for the AI SDK's useChat. It takes only types from `ai`.
import type { ChatTransport, UIMessage, UIMessageChunk } from "ai";
import { MessageWriter, type TurnMetadata } from "./chunks.js";
import type { RoomhostError } from "./error.js";
import type { PromptOptions, Room } from "./room.js";
import type { Turn } from "./turn.js";
import type { Schemas } from "./types.js";

export type { RoomhostUIMessage, TurnMetadata } from "./chunks.js";

export interface ChatOptions {
  /** Whether the chat's `stop()` cancels the turn. By default it does not, because useChat also calls it when it unmounts. */
  cancelOnStop?: boolean;
}

const toolsIn = (message?: UIMessage) => message?.parts.filter((part) => "toolCallId" in part) ?? [];

/**
 * For `sendAutomaticallyWhen`. The AI SDK's own test also waits for a step's other tools to end, and those
 * may be waiting for this answer.
 */
export function approvalsAreAnswered({ messages }: { messages: UIMessage[] }): boolean {
  const states = toolsIn(messages.at(-1)).map((part) => part.state);
  return states.includes("approval-responded") && !states.includes("approval-requested");
}

function promptIn({ parts }: UIMessage): [string, PromptOptions] {
  const images = parts
    .filter((part) => part.type === "file")
    .map(({ url, mediaType }) => {
      const head = /^data:image\/[^,]*;base64,/.exec(url);
      if (!head) throw new TypeError("a turn takes no file but an image in a data URL");
      return { data: url.slice(head[0].length), mimeType: mediaType };
    });
  return [parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"), { images }];
}

/** A room is one chat. It keeps the conversation, so only the newest message is sent. */
export class RoomhostChatTransport<Message extends UIMessage = UIMessage> implements ChatTransport<Message> {
  readonly resumeStreamIsReplay = true;
  readonly #room: Room;
  readonly #cancelOnStop: boolean;
  /** The signal of the chat's newest request. */
  #newest: AbortSignal | undefined;
  #turn: Promise<Turn> | undefined;

  constructor(room: Room, { cancelOnStop = false }: ChatOptions = {}) {
    this.#room = room;
    this.#cancelOnStop = cancelOnStop;
  }

  sendMessages({ messages, abortSignal }: Parameters<ChatTransport<Message>["sendMessages"]>[0]): Promise<ReadableStream<UIMessageChunk>> {
    this.#newest = abortSignal;
    const last = messages.at(-1);
    const stream =
      last?.role === "user"
        ? this.#stream(this.#prompt(last, messages.at(-2)), abortSignal)
        : this.#stream(this.#answer(last), abortSignal, last);
    return Promise.resolve(stream);
  }

  /** Replays the turn that is running, or else the next in the queue. */
  async reconnectToStream({ abortSignal }: Parameters<ChatTransport<Message>["reconnectToStream"]>[0]): Promise<ReadableStream<UIMessageChunk> | null> {
    this.#newest = abortSignal;
    let open: number | undefined;
    for await (const { turn, status } of this.#room.turns({ signal: abortSignal })) {
      if (status === "queued" || status === "running") open = turn;
      // Turns run in order, so all before this one have ended.
      if (status === "running" || status === "completed") break;
    }
    return open === undefined ? null : this.#stream(Promise.resolve(this.#room.turn(open)), abortSignal);
  }

  /** Cancels the turn that the chat last sent or rejoined. False if there is none, or it has ended. */
  async cancel(): Promise<boolean> {
    const turn = await this.#turn?.catch(() => undefined);
    return (await turn?.cancel()) ?? false;
  }

  // These two take no signal: a turn that is stopped while it is being sent must be known, to be cancelled.

  async #prompt(message: UIMessage, previous?: UIMessage): Promise<Turn> {
    const prompt = promptIn(message);
    // The new turn would wait behind an approval that the user has passed over.
    const passed = toolsIn(previous).flatMap((part) => (part.state === "approval-requested" ? Number(part.approval.id) : []));
    for (const { id, turn } of passed.length > 0 ? await this.#room.questions() : [])
      if (passed.includes(id)) await this.#room.turn(turn).cancel();
    return this.#room.prompt(...prompt);
  }

  async #answer(message?: UIMessage): Promise<Turn> {
    const { turn, seq, status } = (message?.metadata ?? {}) as Partial<TurnMetadata>;
    if (!turn || !seq || status) throw new TypeError("the last message is not the user's, and waits for no approval");
    for (const { state, approval } of toolsIn(message)) {
      if (state !== "approval-responded") continue;
      const answer = { value: approval.approved ? "Approve" : "Deny", reason: approval.reason };
      // If it is closed already, the journal says how.
      await this.#room.answer(Number(approval.id), answer).catch((error: unknown) => {
        if ((error as Partial<RoomhostError>).code !== "not_found") throw error;
      });
    }
    return this.#room.turn(turn);
  }

  #stream(turn: Promise<Turn>, stop?: AbortSignal, continued?: UIMessage): ReadableStream<UIMessageChunk> {
    this.#turn = turn;
    const cancelTurn = async (): Promise<void> => {
      // A chat also aborts a request in the moment before it replaces it with a resumeStream().
      await Promise.resolve();
      if (this.#newest === stop) await this.cancel();
    };
    // The chat has stopped listening, so nobody can be told of a failure.
    if (this.#cancelOnStop) stop?.addEventListener("abort", () => void cancelTurn().catch(() => undefined));

    const left = new AbortController();
    const chunks = this.#chunks(turn, AbortSignal.any(stop ? [stop, left.signal] : [left.signal]), continued);
    return new ReadableStream({
      async pull(controller) {
        const { done, value } = await chunks.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel() {
        left.abort();
      },
    });
  }

  async *#chunks(sent: Promise<Turn>, signal: AbortSignal, continued?: UIMessage): AsyncGenerator<UIMessageChunk, void> {
    const turn = await sent;
    const writer = new MessageWriter(continued?.parts);
    yield { type: "start", messageId: continued?.id ?? `turn-${turn.number}`, messageMetadata: { turn: turn.number } };
    for await (const item of turn.follow({ after: (continued?.metadata as TurnMetadata | undefined)?.seq, signal })) {
      yield* writer.write(item);
      if (item.type === "question.opened" && item.tool && (await this.#isOpen(item, signal))) {
        yield* writer.stopFor(item, item.tool.id);
        return;
      }
    }
  }

  async #isOpen({ turn, seq, id }: Schemas["QuestionOpenedEntry"], signal: AbortSignal): Promise<boolean> {
    for await (const entry of this.#room.journal({ turn, after: seq, signal }))
      if (entry.type === "question.closed" && entry.id === id) return false;
    return true;
  }
}
