#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/node/commands/doctor/finding.hpp>

// What can be checked without starting a room. Each blocks.

namespace roomhost::doctor {

/// Which program the agent is: one that `roomhost install` made, or a command.
Finding check_agent_program(const AgentSpec& agent, const Environment& environment);

/// Whether the room's agent has no way to its model but what a resolver may answer with.
bool leaves_key_to_resolver(const RoomSettings& settings);

/// Whether the relay works, the provider's key is given or, with `baseUrl`, anything listens there.
/// It sends the model no prompt.
Finding check_model_access(const RoomSettings& settings, const Environment& environment);

} // namespace roomhost::doctor
