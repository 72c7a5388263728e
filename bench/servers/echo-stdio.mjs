// node echo-stdio.mjs [TOOLS]
import { answer } from "./echo.mjs";

const toolCount = Number(process.argv[2] ?? 1);
let unfinished = "";

process.stdin.setEncoding("utf8").on("data", (/** @type {string} */ piece) => {
  const lines = piece.split("\n");
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop() ?? "";
  const answers = lines.map((line) => answer(JSON.parse(line), toolCount)).filter(Boolean);
  if (answers.length > 0) process.stdout.write(`${answers.join("\n")}\n`);
});
