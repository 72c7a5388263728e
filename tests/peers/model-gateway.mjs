// Stands where a provider or a model server would: node model-gateway.mjs SCRIPTED_MODEL_URL LOG
// It lists one model, "m", and passes chat completions on to the scripted model. A request in any
// other provider's format is appended to the log and refused.
import { appendFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { text } from "node:stream/consumers";

const [scripted, log] = process.argv.slice(2);
const lists = {
  "/v1/models": { data: [{ id: "m", max_model_len: 200_000 }] },
  "/api/tags": { models: [{ name: "m", model: "m" }] },
};

const server = createServer(async (request, response) => {
  const answer = (status, body) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  const { method, url, headers } = request;
  if (url.endsWith("/chat/completions")) {
    const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    return request.pipe(forward(`${scripted}/chat/completions`, { method, headers }, relay));
  }
  if (url in lists && !headers["x-provider"]) return answer(200, lists[url]);
  if (!/\/(responses|messages)|GenerateContent/.test(url)) return answer(404, {});
  appendFileSync(log, `${await text(request)}\n`);
  return answer(400, { error: { message: "recorded" } });
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
