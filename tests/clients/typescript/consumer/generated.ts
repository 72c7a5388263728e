// A client made from /openapi.json with openapi-typescript alone. It is compiled, and not run.
import createClient from "openapi-fetch";
import type { components, paths } from "./schema.js";

// The second argument leaves out the streams, which some routes give for another Accept.
const api = createClient<paths, `application/${string}json`>({ baseUrl: "http://127.0.0.1:7420" });
const params = { path: { id: "acme" } };
const mcpServers = { crm: { command: "npx", args: ["-y", "crm"], env: { KEY: "k" } } };
await api.PUT("/v1/rooms/{id}", { params, body: { workspace: "w", mcpServers, agent: { approval: "writes" } } });
const { data: turn, error } = await api.POST("/v1/rooms/{id}/turns", { params, body: { prompt: "Hi", metadata: { n: 1 } } });
if (error?.code === "budget_exceeded") console.log(error.detail);
if (turn && "status" in turn) console.log(turn.text, turn.usage?.cost);
const { data: page } = await api.GET("/v1/rooms/{id}/journal", { params: { ...params, query: { after: 3 } } });
for (const entry of page?.entries ?? []) {
  if (entry.type === "message") console.log(entry.text.trim());
  if (entry.type === "question.opened")
    await api.POST("/v1/rooms/{id}/answers/{question}", { params: { path: { id: "acme", question: entry.id } }, body: { value: "Approve" } });
}
const { data: result } = await api.POST("/v1/rooms/{id}/tools/{name}", { params: { path: { id: "acme", name: "t" } }, body: { a: 1 } });
console.log(result?.content?.[0]?.text, (await api.GET("/v1/rooms/{id}/diff", { params })).data?.files[0]?.path);

export function onEvent(event: components["schemas"]["Event"]): string | undefined {
  return event.type === "turn.text" ? event.delta : undefined;
}

// @ts-expect-error A misspelt key.
export const spec: components["schemas"]["RoomSpec"] = { workspace: "w", limits: { tolls: 1 } };
// @ts-expect-error No such kind.
await api.PUT("/v1/rooms/{id}", { params, body: { workspace: "w", agent: { kind: "other" } } });
