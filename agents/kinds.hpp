#pragma once

#include <roomhost/agents/plan.hpp>

namespace roomhost {

/// Both are in the order of `AgentKindId`, whose first is the default.
std::span<const AgentKind> agent_kinds();
std::vector<std::string_view> agent_kind_names();

const AgentKind& kind_of(const AgentSpec& agent);

/// The plan of the agent's kind, with what is the same for all kinds filled in.
Result<AgentPlan> plan_agent(const AgentContext& context);

/// As far as it is known before the agent is up.
AgentStatus status_of(const AgentSpec& agent);

/// `name` is one of `agent_kind_names`.
AgentKindId kind_named(std::string_view name);

} // namespace roomhost
