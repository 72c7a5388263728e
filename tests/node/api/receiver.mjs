// A webhook's receiver, which checks each request with the library of Standard Webhooks.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { until } from "../commands/scene.mjs";
import { assertWebhook } from "./description.mjs";

export const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;

export class Receiver {
  secret = newSecret();
  /** Every request, as its body with `id` and `status`. */
  attempts = [];
  /** Gives the status for a body, or nothing to leave it unanswered. */
  answer = () => 204;

  static async start() {
    const receiver = new Receiver();
    const server = createServer(async (request, response) => {
      const raw = await text(request).catch(() => {});
      if (raw === undefined) return;
      const body = new Webhook(receiver.secret).verify(raw, request.headers);
      assertWebhook(body);
      assert.deepEqual([body.type, body.timestamp], [body.data.type, body.data.time]);
      assert.equal(request.url, "/hook?key=hush");
      const status = receiver.answer(body);
      receiver.attempts.push({ ...body, id: request.headers["webhook-id"], status });
      if (status) response.writeHead(status, { location: "/elsewhere" }).end("x".repeat(status === 200 ? 1e6 : 0));
    });
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    return Object.assign(receiver, { url: `http://127.0.0.1:${server.address().port}/hook?key=hush` });
  }

  entry = (...types) => ({ url: this.url, secret: this.secret, types: types.length > 0 ? types : undefined });

  /** The `data` of what it has taken, each once. */
  get taken() {
    const byId = new Map(this.attempts.filter(({ status }) => status < 300).map(({ id, data }) => [id, data]));
    return [...byId.values()];
  }

  async takes(count) {
    await until(
      () => `${count} entries in ${JSON.stringify(this.attempts)}`,
      () => this.taken.length >= count,
    );
    return this.taken;
  }

  tried = (count) =>
    until(
      () => `${count} attempts`,
      () => this.attempts.length >= count,
    );
}
