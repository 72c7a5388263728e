// The echo server that stands behind every gateway. It uses no SDK, whose cost would hide theirs.

/** @typedef {{id?: number | string, method?: string, params?: any}} Message */

/**
 * `echo`, and others that only fill the catalog.
 * @param {number} count
 */
function tools(count) {
  return Array.from({ length: count }, (_, index) => ({
    name: index === 0 ? "echo" : `echo_${index}`,
    description: "Gives the text back, repeated.",
    inputSchema: {
      type: "object",
      properties: { text: { type: "string" }, times: { type: "integer" } },
      required: ["text", "times"],
    },
  }));
}

/**
 * @param {Message} request
 * @param {number} toolCount
 */
function resultOf({ method, params }, toolCount) {
  switch (method) {
    case "tools/call": {
      const { text, times } = params.arguments;
      return { content: [{ type: "text", text: text.repeat(times) }] };
    }
    case "initialize":
      return {
        protocolVersion: "2025-11-25",
        capabilities: { tools: {} },
        serverInfo: { name: "echo", version: "1" },
      };
    case "tools/list":
      return { tools: tools(toolCount) };
    case "ping":
      return {};
  }
}

/**
 * The answer to a message, which is empty unless that is a request.
 * @param {Message} message
 */
export function answer(message, toolCount = 1) {
  const { id, method } = message;
  if (id === undefined || method === undefined) return "";
  const result = resultOf(message, toolCount);
  const error = result ? undefined : { code: -32601, message: "Method not found" };
  return JSON.stringify({ jsonrpc: "2.0", id, result, error });
}
