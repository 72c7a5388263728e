#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/limits.hpp>

namespace roomhost {

// What an agent gets for a tool call is an object with `content`, which holds only text and
// images, and optionally `details` and `isError`.

/// Shapes an MCP `CallToolResult`. One of a shape that MCP does not know becomes an error result.
Json agent_result(JsonView result, const Limits& limits);

/// An error result with at most `detail_bytes` of the error's detail, and with none where the
/// detail could tell the model about a server, its transport or its credentials.
Json agent_failure(const Error& error, std::size_t detail_bytes);

/// Shapes the `params` of an MCP progress notification.
Json agent_progress(JsonView progress);

} // namespace roomhost
