#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/secrets.hpp>

namespace roomhost {

// What an agent gets for a tool call is an object with `content`, which holds only text and
// images, and optionally `details` and `isError`.

/// Shapes an MCP `CallToolResult`. One of a shape that MCP does not know becomes an error result.
Json agent_result(JsonView result, const Limits& limits, ToolResults mode = ToolResults::basic);

/// An error result with at most `detail_bytes` of the error's detail, and with none where the
/// detail could tell the model about a server, its transport or its credentials.
Json agent_failure(const Error& error, std::size_t detail_bytes);

/// The error as the model may hear it, if it is a server's complaint about a call's arguments.
std::optional<Error> argument_complaint(const Error& error, const Secrets& secrets);

/// An MCP result with one more block of text at its end.
Json with_text_added(const Json& result, std::string_view text);

/// How much of a shaped result is the data of images.
std::size_t image_bytes(const JsonView& shaped);

/// Shapes the `params` of an MCP progress notification.
Json agent_progress(JsonView progress);

} // namespace roomhost
