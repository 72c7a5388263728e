#pragma once

#include <roomhost/agents/plan.hpp>

namespace roomhost {

/// Where `roomhost install` puts agents: `$ROOMHOST_PREFIX`, or else `roomhost` in the user's data
/// folder. Empty if the environment names neither.
std::filesystem::path install_prefix(const Environment& environment);

/// Whether the user has left the choice of the agent's program to roomhost.
bool has_default_command(const AgentSpec& agent);

/// The folder whose program a room runs, if there is one in it. Empty unless the command is the
/// default.
std::filesystem::path install_folder(const AgentSpec& agent, const Environment& environment);

} // namespace roomhost
