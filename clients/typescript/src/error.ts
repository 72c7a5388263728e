import type { ErrorCode, Schemas } from "./types.js";

/** What a node refused or failed at. A node that gives no answer is `unavailable`, with no `status`. */
export class RoomhostError extends Error {
  override readonly name = "RoomhostError";
  readonly code: ErrorCode;
  readonly detail: string;
  /** Whether asking again is safe, and may succeed. */
  readonly retryable: boolean;
  readonly status: number | undefined;

  constructor(problem: Schemas["Error"] & { status?: number }, options?: ErrorOptions) {
    super(`${problem.code}: ${problem.detail}`, options);
    this.code = problem.code;
    this.detail = problem.detail;
    this.retryable = problem.retryable;
    this.status = problem.status;
  }
}

export const noAnswer = (detail: string, cause?: unknown): RoomhostError =>
  new RoomhostError({ code: "unavailable", detail, retryable: false }, { cause });

/** A proxy in front of the node answers in its own way. */
export function errorIn({ status }: Response, body: unknown): RoomhostError {
  if (body instanceof Object && "code" in body && "detail" in body) return new RoomhostError(body as Schemas["Problem"]);
  const code = status >= 502 && status <= 504 ? "unavailable" : "internal";
  return new RoomhostError({ code, status, detail: `HTTP ${status}, and not from a node`, retryable: false });
}
