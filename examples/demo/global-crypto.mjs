// The MCP SDK uses the global `crypto`, which Node 18 lacks.
import { webcrypto } from "node:crypto";

if (!("crypto" in globalThis)) Object.assign(globalThis, { crypto: webcrypto });
