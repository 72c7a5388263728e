// Installs the OpenCode that this folder pins. It needs the network, so it comes before the namespaces.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { inCheckout } from "../../stage.mjs";

const folder = inCheckout("bench/agents/opencode");
export const program = `${folder}/node_modules/opencode-linux-x64/bin/opencode`;

export function installOpenCode() {
  const lock = fs.readFileSync(`${folder}/package-lock.json`, "utf8");
  const installed = `${folder}/node_modules/.installed-lock`;
  if (fs.existsSync(installed) && fs.readFileSync(installed, "utf8") === lock) return;
  console.error("bench: installing the pinned OpenCode");
  execFileSync("npm", ["ci", "--loglevel=error"], { cwd: folder, stdio: ["ignore", 2, 2] });
  fs.writeFileSync(installed, lock);
}
