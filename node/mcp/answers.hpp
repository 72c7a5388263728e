#pragma once

#include <roomhost/messages/tool.hpp>

// What a room says to its MCP clients. `id` is the request's own, as it was spelt.

namespace roomhost::mcp_answer {

enum class Code {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  internal_error = -32603,
};

std::string refusal(JsonView id, Code code, std::string_view message);
/// A JSON-RPC error whose `data` is roomhost's own.
std::string refusal(JsonView id, Code code, const Error& cause);

std::string initialized(JsonView id, std::string_view revision);
std::string pong(JsonView id);
std::string tool_list(JsonView id, const std::vector<Tool>& tools);

/// The result as it came, but for kinds of content that `revision` does not have.
std::string tool_result(JsonView id, JsonView result, std::string_view revision);
std::string call_failure(JsonView id, const Error& cause);

/// The server's progress under the client's own token.
std::string progress(JsonView token, JsonView params);
std::string tools_changed();

} // namespace roomhost::mcp_answer
