import { Webhook } from "standardwebhooks";
import type { WebhookEvent } from "./types.js";

export { WebhookVerificationError } from "standardwebhooks";

/**
 * Checks a webhook's signature and age, and gives its event. `body` is exactly what came. The headers are
 * fetch's, or those of Node's `request`.
 * @throws WebhookVerificationError
 */
export function verifyWebhook(
  secret: string,
  body: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
): WebhookEvent {
  const pairs = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  const plain = Object.fromEntries(pairs.map(([name, value]) => [name, String(value ?? "")]));
  return new Webhook(secret).verify(body, plain) as WebhookEvent;
}
