#pragma once

#include <roomhost/actors/mcp_server/outcomes.hpp>

// How a modern client is asked for input, and how its retry is known.

namespace roomhost::rounds {

/// A `requestState` that nobody can guess.
std::string new_parked_state();
bool is_parked_state(JsonView state);
/// The state as its server gave it.
Json servers_state(const Json& state);

/// Asks the client for these, each under its key.
ClientReply input_required(JsonView id, const std::map<std::string, InputRequest>& inputs,
                           std::string_view state);

/// The end of a call, which may be the server's own demand for another round.
ClientReply outcome(const mcp_answer::Asked& asked, JsonView capabilities, Result<ToolResult> done);

/// Whether they differ at most in white space and in the order of keys.
bool same_value(JsonView one, JsonView other);

} // namespace roomhost::rounds
