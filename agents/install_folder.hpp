#pragma once

#include <roomhost/agents/launching.hpp>

namespace roomhost {

/// Where `roomhost install` puts agents: `$ROOMHOST_PREFIX`, or else `roomhost` in the user's data
/// folder. Empty if the environment names neither.
std::filesystem::path install_prefix(const Environment& environment);

/// The folder whose program a room runs, if there is one in it. Empty unless the command is the
/// default.
std::filesystem::path install_folder(const AgentSpec& agent, const Environment& environment);

} // namespace roomhost
