// A trace collector that takes every export, and reads none.
import { createServer } from "node:http";

createServer((request, response) => request.resume().on("end", () => response.end())).listen(
  Number(process.argv[2]),
  "127.0.0.1",
);
