// A resolver that a test steers through a folder: node resolver.mjs FOLDER [--http]
// It appends each request to `requests`, waits until there is an `answer`, and gives that file's
// text. The text FAIL is a failure.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";

const [folder, http] = process.argv.slice(2);

async function resolve(input) {
  appendFileSync(join(folder, "requests"), `${(await text(input)).trim()}\n`);
  while (!existsSync(join(folder, "answer"))) await pause(10);
  return readFileSync(join(folder, "answer"), "utf8");
}

if (http) {
  const server = createServer(async (request, response) => {
    const answer = await resolve(request);
    response.writeHead(answer === "FAIL" ? 500 : 200).end(answer);
  }).listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/`));
} else {
  const answer = await resolve(process.stdin);
  process.stdout.write(answer);
  process.exitCode = answer === "FAIL" ? 1 : 0;
}
