#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/node/commands/doctor/finding.hpp>

namespace roomhost::doctor {

/// Gives a relay for `agent.provider` one request that costs nothing. Only a provider with a `url`
/// is passed it. This blocks.
Finding check_relay(const AgentSpec& agent, const Environment& environment);

} // namespace roomhost::doctor
