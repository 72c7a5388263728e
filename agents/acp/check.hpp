#pragma once

#include <roomhost/agents/acp/profile.hpp>

namespace roomhost::acp {

/// Refuses what the agent could not be held to, with the reason.
Result<void> check_agent(const Profile& profile, const AgentSpec& agent);

/// `invalid_config`: "`key` cannot be honoured by an agent of kind …: `why`".
Error cannot_honour(std::string_view kind, std::string_view key, std::string_view why);

bool has_own_tool(const AgentSpec& agent, std::string_view name);

} // namespace roomhost::acp
