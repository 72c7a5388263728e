// An HTTP proxy that forwards nothing, and appends each target to the file that it is given.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";

function refuse(request) {
  appendFileSync(process.argv[2], `${request.url}\n`);
  request.socket.destroy();
}

const server = createServer(refuse).on("connect", refuse);
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
