#pragma once

#include <roomhost/messages/mcp/client_wire.hpp>

// Sampling, elicitation and roots: what a server is told that it may ask, and what it may.

namespace roomhost::mcp {

inline constexpr std::string_view roots_method = "roots/list";

/// The `ClientCapabilities` for all callers at once: whatever the server's spec allows.
Json general_capabilities(const ServerSpec& server);

/// Those for one call, whose context may be null: what both the spec and the caller allow.
Json call_capabilities(const ServerSpec& server, const CallContext* context);

/// Whether both the spec and the caller allow it.
bool caller_takes(const ServerSpec& server, const CallContext* context, const InputWanted& wanted);

/// A `ListRootsResult` with that one folder.
Json roots_result(const std::filesystem::path& folder);

/// The parts of an `input_required` result. An error's detail is a clause about the server.
Result<std::vector<InputWanted>> read_input_requests(const Json& result);

/// The same `params`, but that a URL elicitation has an `elicitationId`, as older clients need.
Json with_elicitation_id(const InputWanted& wanted, std::string_view id);

} // namespace roomhost::mcp
