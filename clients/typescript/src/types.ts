// Short names for the generated types.
import type { components } from "./schema.js";

/** Every schema of the description, as in `Schemas["ToolEndedEntry"]`. */
export type Schemas = components["schemas"];

export type Answer = Schemas["Answer"];
export type Diff = Schemas["Diff"];
export type Entry = Schemas["Entry"];
export type ErrorCode = Schemas["ErrorCode"];
export type Question = Schemas["Question"];
export type RoomSpec = Schemas["RoomSpec"];
export type RoomStatus = Schemas["Room"];
export type Scope = Schemas["Scope"];
export type TurnStatus = Schemas["Turn"];
export type Usage = Schemas["Usage"];
export type WebhookEvent = Schemas["WebhookEvent"];

/** The status of a turn that has ended. */
export type Outcome = TurnStatus & Pick<Schemas["TurnEndedEntry"], "status" | "text" | "model" | "usage">;

/** More of a text. Each part of it comes once, and all of it before its entry. */
export type Delta = { type: "delta" } & Schemas["Delta"];

/** The deltas of this kind since its last entry will be in no entry: a crash lost that text. */
export type Discard = { type: "discard" } & Omit<Schemas["Delta"], "text">;

export type Synced = { type: "synced" } & Schemas["Synced"];
export type Pruned = { type: "pruned" } & Schemas["Pruned"];

/** Later releases add types, so skip those that you do not know. */
export type TurnItem = Entry | Delta | Discard;
export type JournalItem = TurnItem | Synced | Pruned;

export interface Abortable {
  /** Ends the wait, with the signal's reason. It cancels no turn. */
  signal?: AbortSignal | undefined;
}
