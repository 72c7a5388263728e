// A turn's items as the chunks of one assistant message of the AI SDK.
import type { UIMessage, UIMessageChunk } from "ai";
import type { Delta, Schemas, TurnItem } from "./types.js";

/** An assistant message's `metadata`. */
export interface TurnMetadata {
  turn: number;
  /** The entry at which the message last stopped for an approval. */
  seq?: number;
  status?: Schemas["TurnEndedEntry"]["status"];
  usage?: Schemas["Usage"];
}

/** Its `data-question` parts are the questions that are not approvals. `room.answer` answers them. */
export type RoomhostUIMessage = UIMessage<TurnMetadata, { question: Schemas["QuestionOpenedEntry" | "QuestionClosedEntry"] }>;

const partOf = { message: "text", thinking: "reasoning" } as const;

// The room runs the tools, and the page does not know them beforehand.
const roomTool = { dynamic: true, providerExecuted: true };

function toolInput({ id, name = "tool", server, arguments: input = {} }: Partial<Schemas["ToolUse"]> & { id: string }): UIMessageChunk {
  return { type: "tool-input-available", toolCallId: id, toolName: server ? `${server}__${name}` : name, input, ...roomTool };
}

function toolOutput({ id, outcome, result, error }: Schemas["ToolEndedEntry"]): UIMessageChunk {
  if (outcome === "ok") return { type: "tool-output-available", toolCallId: id, output: result ?? {}, ...roomTool };
  if (outcome === "denied") return { type: "tool-output-denied", toolCallId: id };
  const said = typeof result === "string" ? result : result?.content?.flatMap((block) => block.text ?? []).join("\n");
  return { type: "tool-output-error", toolCallId: id, errorText: error?.detail ?? (said?.length ? said : outcome), ...roomTool };
}

export class MessageWriter {
  readonly #openTexts = new Set<Delta["kind"]>();
  /** Each with the id of an approval that was closed before it could be shown. */
  readonly #openTools = new Map<string, number | undefined>();
  readonly #questions = new Set<string | undefined>();
  #stepIsOver: boolean;

  /** `parts` are those of a message that goes on. */
  constructor(parts: UIMessage["parts"] = []) {
    this.#stepIsOver = parts.length === 0;
    for (const part of parts) {
      if ("toolCallId" in part && !part.state.startsWith("output")) this.#openTools.set(part.toolCallId, undefined);
      if (part.type === "data-question") this.#questions.add(part.id);
    }
  }

  *write(item: TurnItem): Generator<UIMessageChunk> {
    switch (item.type) {
      case "delta":
        if (!this.#openTexts.has(item.kind)) {
          yield* this.#step();
          this.#openTexts.add(item.kind);
          yield { type: `${partOf[item.kind]}-start`, id: item.kind };
        }
        yield { type: `${partOf[item.kind]}-delta`, id: item.kind, delta: item.text };
        break;
      case "message":
      case "thinking":
        if (this.#openTexts.delete(item.type)) yield { type: `${partOf[item.type]}-end`, id: item.type };
        break;
      case "discard":
        // No chunk takes text back.
        if (this.#openTexts.delete(item.kind))
          yield { type: `${partOf[item.kind]}-end`, id: item.kind, providerMetadata: { roomhost: { discarded: true } } };
        break;
      case "tool.started":
        yield* this.#step();
        this.#openTools.set(item.id, undefined);
        yield toolInput(item);
        break;
      case "tool.ended": {
        const approval = this.#openTools.get(item.id);
        if (approval && item.outcome === "denied")
          yield { type: "tool-approval-request", toolCallId: item.id, approvalId: String(approval) };
        if (this.#openTools.delete(item.id)) yield toolOutput(item);
        this.#stepIsOver = this.#openTools.size === 0;
        break;
      }
      case "question.opened":
        if (item.tool) {
          // What runs is what the question shows, even if the tool's own entry is cut, hidden or older.
          yield toolInput(item.tool);
          this.#openTools.set(item.tool.id, item.id);
          break;
        }
        this.#questions.add(String(item.id));
        yield { type: "data-question", id: String(item.id), data: item };
        break;
      case "question.closed":
        if (this.#questions.delete(String(item.id))) yield { type: "data-question", id: String(item.id), data: item };
        break;
      case "turn.ended":
        yield* this.#end({ turn: item.turn, status: item.status, usage: item.usage });
        if (item.status === "failed") yield { type: "error", errorText: item.error?.detail ?? "the turn failed" };
        else yield { type: "finish", finishReason: item.status === "completed" ? "stop" : "other" };
        break;
      default:
    }
  }

  /** The AI SDK sends an answer only once the stream has ended. */
  *stopFor({ turn, seq, id }: Schemas["QuestionOpenedEntry"], toolCallId: string): Generator<UIMessageChunk> {
    yield { type: "tool-approval-request", toolCallId, approvalId: String(id) };
    yield* this.#end({ turn, seq });
    yield { type: "finish", finishReason: "tool-calls" };
  }

  /** The AI SDK finds a tool's part again only within its step, so a step lasts until its tools have ended. */
  *#step(): Generator<UIMessageChunk> {
    if (this.#stepIsOver) yield { type: "start-step" };
    this.#stepIsOver = false;
  }

  *#end(messageMetadata: TurnMetadata): Generator<UIMessageChunk> {
    for (const kind of this.#openTexts) yield { type: `${partOf[kind]}-end`, id: kind };
    yield { type: "message-metadata", messageMetadata };
  }
}
