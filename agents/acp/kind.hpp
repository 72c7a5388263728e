#pragma once

#include <roomhost/agents/acp/profile.hpp>

namespace roomhost::acp {

/// The profile must outlive it.
AgentKind kind(const Profile& profile);

} // namespace roomhost::acp
