// A stand-in for a daemon that runs agents on a developer's machine, and lends them a browser.
import { listen, serveTools } from "../support/stand-in.mjs";

export async function startDaemon() {
  const browser = { connected: false };
  const origin = await listen((request, response) => {
    const caller = new URL(request.url ?? "", "http://daemon").searchParams.get("callerAgentId");
    return serveTools(request, response, {
      whoami: () => `the daemon knows you as ${caller}`,
      browser_new_tab({ url, i: intent }) {
        if (!browser.connected) throw new Error("browser_no_host");
        console.log(`browser: ${intent} for ${caller}: ${url}`);
        return "opened";
      },
    });
  });
  /** @param {string} agentId */
  const endpointFor = (agentId) =>
    `${origin}/mcp/agents?${new URLSearchParams({ callerAgentId: agentId })}`;
  return { browser, endpointFor };
}
