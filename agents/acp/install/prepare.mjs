// Links the agent's program into this folder, as package.json says.
import { readFileSync, symlinkSync } from "node:fs";

const { program, path } = JSON.parse(readFileSync("package.json", "utf8")).roomhost;
symlinkSync(path, program);
