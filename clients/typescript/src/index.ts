export * from "./core.js";
export { WebhookVerificationError, verifyWebhook } from "./webhook.js";
