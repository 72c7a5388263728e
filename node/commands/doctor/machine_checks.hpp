#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/node/commands/doctor/finding.hpp>

// What can be checked without starting a room. Each blocks.

namespace roomhost::doctor {

/// Which program the agent is: one that `roomhost install` made, or a command.
Finding check_agent_program(const AgentSpec& agent, const Environment& environment);

/// Whether the provider's key is given or, with `baseUrl`, whether anything listens there. It sends
/// the model nothing.
Finding check_model_access(const AgentSpec& agent);

/// Whether this machine can make a sandbox, and whether the room should have one.
Finding check_sandbox(const RoomSettings& settings);

} // namespace roomhost::doctor
