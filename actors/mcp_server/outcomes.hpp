#pragma once

#include <roomhost/actors/mcp_server/answers.hpp>

// How the end of a request is put to a client, in the terms of that client's revision.

namespace roomhost::mcp_answer {

/// What an answer depends on, beside the outcome.
struct Asked {
  /// As it was spelt.
  std::string id;
  std::string_view revision;
  Method method = Method::call_tool;
  /// Of a resource, as it was spelt.
  std::string uri;
};

ClientReply tool_list(const Asked& asked, const Result<ToolList>& tools);

/// The result as it came, but for what the revision lacks or demands; or the failure in the form
/// that MCP has for it.
ClientReply outcome(const Asked& asked, Result<ToolResult> done);

/// Makes a result of the modern era: adds its type, and roomhost's name to `meta`.
ClientReply modern_result(JsonView id, JsonObject result, JsonObject meta = {},
                          std::string_view type = "complete");
/// What a room offers depends on who asks, and may change with any generation.
JsonObject& add_cache_hints(JsonObject& result);

} // namespace roomhost::mcp_answer
