// What the installed package's types allow and refuse. It is compiled, and not run.
import type { IncomingMessage } from "node:http";
import { Roomhost, RoomhostError, verifyWebhook } from "@roomhost/client";
import { Roomhost as InBrowser } from "@roomhost/client/browser";
import { RoomhostChatTransport, type RoomhostUIMessage, approvalsAreAnswered } from "@roomhost/client/chat";
import type { ChatInit, UIMessage } from "ai";

const host = new Roomhost({ url: "http://127.0.0.1:7420", token: "t" });
const turn = await host.room("a").prompt("Hi", { metadata: { n: 1 }, signal: AbortSignal.timeout(9) });
for await (const item of turn) {
  if (item.type === "tool.started") item.id satisfies string;
  if (item.type === "question.opened") item.id satisfies number;
  // @ts-expect-error Only some types have it.
  console.log(item.text);
}
(await turn.outcome()).usage.cost satisfies number;
(await host.api.GET("/v1/usage")).data?.groups[0]?.usage.input satisfies number | undefined;
// @ts-expect-error No such scope.
await host.room("a").createToken({ scopes: ["write"] });
// @ts-expect-error No such code.
export const isGone = (error: RoomhostError): boolean => error.code === "gone";

export function receive(request: IncomingMessage, body: Buffer): void {
  const event = verifyWebhook("whsec_", body, request.headers);
  event.data.labels satisfies Record<string, string>;
  if (event.type !== "turn.ended") return;
  event.data.usage.cost satisfies number;
  // @ts-expect-error It may have been erased.
  console.log(event.data.text);
  if (!event.data.erased) event.data.text satisfies string;
}

const room = new InBrowser({ url: "http://127.0.0.1:7420", token: async () => "t" }).room("a");
export const plain: ChatInit<UIMessage> = { transport: new RoomhostChatTransport(room) };
export const typed: ChatInit<RoomhostUIMessage> = {
  transport: new RoomhostChatTransport(room),
  sendAutomaticallyWhen: approvalsAreAnswered,
};
