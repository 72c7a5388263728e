// The API's shapes, as node/api/openapi.json describes them.

/**
 * @typedef {{ code: string, detail: string }} Problem
 * @typedef {{ kind: string, tool?: string }} Activity
 * @typedef {{ input: number, output: number, cacheRead: number, cacheWrite: number, cost: number,
 *   estimated?: boolean }} Usage
 * @typedef {{ turnTokens?: number, turnCost?: number, roomTokens?: number, roomCost?: number }} Budget
 * @typedef {{ memoryBytes?: number, processes?: number, diskBytes?: number }} Resources
 *
 * @typedef {object} Server
 * @property {string} name
 * @property {string} state
 * @property {number} tools
 * @property {string} [signInUrl]
 * @property {Problem} [error]
 *
 * @typedef {object} Status
 * @property {string} id
 * @property {string} workspace
 * @property {string} state
 * @property {number} generation
 * @property {Server[]} servers
 * @property {number} pendingCalls
 * @property {Activity} activity
 * @property {Problem | null} lastError
 * @property {boolean} [waitingToStart]
 * @property {boolean} [waitingForAgent]
 * @property {string | null} [node] Its owner, in a cluster.
 * @property {{ model: string, kind?: string, capabilities?: string[] } | null} [agent]
 * @property {Record<string, string>} [labels]
 * @property {Budget} [budget]
 * @property {Resources} [resources]
 * @property {boolean} [checkpoints]
 *
 * @typedef {{ name: string, encodedName?: string, type: string, size: number, modifiedAt: string }} FileEntry
 * @typedef {{ entries: FileEntry[], next: string | null }} FolderPage
 * @typedef {{ path: string, oldPath?: string, status: string, additions: number, deletions: number,
 *   binary?: boolean }} FileChange
 *
 * @typedef {object} Outcome
 * @property {number} turn
 * @property {string} status
 * @property {string} [prompt]
 * @property {object} [metadata]
 * @property {string} [queuedAt]
 * @property {string} [startedAt]
 * @property {string} [text]
 * @property {Usage} [usage]
 * @property {Problem} [error]
 *
 * @typedef {object} Schema
 * @property {string | string[]} [type]
 * @property {string} [title]
 * @property {string} [description]
 * @property {string} [format]
 * @property {unknown} [default]
 * @property {unknown} [const]
 * @property {unknown[]} [enum]
 * @property {string[]} [enumNames]
 * @property {Schema[]} [oneOf]
 * @property {Schema[]} [anyOf]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {number} [exclusiveMinimum]
 * @property {number} [exclusiveMaximum]
 * @property {number} [minItems]
 * @property {number} [maxItems]
 * @property {number} [minLength]
 * @property {number} [maxLength]
 *
 * @typedef {object} Question
 * @property {number} id
 * @property {number} turn
 * @property {string} title
 * @property {string[]} [options]
 * @property {Schema} [schema]
 * @property {string} [server]
 * @property {string} [url]
 * @property {string} expiresAt
 * @property {ToolCall} [tool] What an approval is for.
 *
 * @typedef {{ id: string, name?: string, server?: string, arguments?: unknown }} ToolCall
 * @typedef {{ name: string, server: string, description: string, inputSchema: Schema }} Tool
 *
 * @typedef {{ room: string, generation: number, time: string, turn?: number, error?: Problem } & (
 *   | { type: "room.state", state: string, waitingForAgent?: boolean }
 *   | { type: "server.state", server: string, state: string }
 *   | { type: "tools.changed" | "warning" }
 *   | { type: "sign_in", server: string, url: string }
 *   | { type: "turn.started", turn: number }
 *   | { type: "turn.text", turn: number, delta: string }
 *   | { type: "turn.ended" } & Outcome
 *   | { type: "activity" } & Activity
 *   | { type: "call.started", call: number, tool?: string }
 *   | { type: "call.ended", call: number, tool?: string, outcome: string, durationMs: number }
 *   | { type: "question" } & Question
 *   | { type: "missed", count: number, restarted?: boolean }
 * )} RoomEvent
 *
 * A rewind, a fork and a notice that belongs to no turn have no `turn`.
 * @typedef {{ seq: number, time: string, turn: number, cut?: Record<string, number> } & (
 *   | { type: "turn.queued", prompt: string, images?: { mimeType: string, size: number }[], metadata?: object }
 *   | { type: "turn.started", generation: number }
 *   | { type: "turn.resumed", generation: number }
 *   | { type: "turn.steered", prompt: string }
 *   | { type: "message", text: string, partial?: boolean }
 *   | { type: "thinking", text: string, partial?: boolean }
 *   | { type: "tool.started" } & ToolCall
 *   | { type: "tool.ended", id: string, outcome: string, result?: unknown, durationMs?: number,
 *       error?: Problem, replayed?: boolean }
 *   | { type: "question.opened" } & Question
 *   | { type: "question.closed", id: number, outcome: string, value?: unknown, reason?: string }
 *   | { type: "usage", usage: Usage, estimated?: boolean }
 *   | { type: "notice", code: string, detail: string }
 *   | { type: "files.changed", files: FileChange[], more?: number }
 *   | { type: "turn.ended" } & Outcome
 *   | { type: "rewound", toTurn?: number, undid?: string, files: boolean, conversation: boolean, undo: string }
 *   | { type: "forked", parent: string, child: string, atTurn: number }
 * )} Entry
 *
 * @typedef {{ turn: number, kind: string, text: string }} Delta
 */

/** @template {Entry["type"]} Type @typedef {Extract<Entry, { type: Type }>} EntryOf */

export {};
