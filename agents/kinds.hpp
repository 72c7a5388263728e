#pragma once

#include <roomhost/agents/plan.hpp>

namespace roomhost {

/// The first is the default.
std::span<const AgentKind> agent_kinds();

const AgentKind& kind_of(const AgentSpec& agent);

} // namespace roomhost
