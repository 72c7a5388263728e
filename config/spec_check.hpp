#pragma once

#include <roomhost/messages/spec.hpp>

namespace roomhost {

/// Refuses, with `invalid_config`, settings that no room could start with.
Result<void> check_settings(const RoomSettings& settings);

Result<void> check_id_and_workspace(const RoomId& room, std::string_view workspace);

/// Both of those.
Result<void> check_spec(const RoomId& room, const RoomSpec& spec);

/// Refuses a set of external servers, static or resolved, that a room with these settings cannot
/// have.
Result<void> check_servers(const RoomSettings& settings, const std::vector<ServerSpec>& servers);

/// Refuses a budget that could not be enforced on that agent.
Result<void> check_budget(const Budget& budget, const AgentSpec& agent);

/// The agent as one generation has it, if a resolver has given that one a provider.
AgentSpec with_provider(AgentSpec agent, const std::optional<ProviderSpec>& resolved);

/// Refuses an agent that could not start with that, and a budget that could not be enforced.
Result<void> check_resolved_agent(const RoomSettings& settings,
                                  const std::optional<ProviderSpec>& resolved);

/// Whether the agent, and not roomhost, holds the connections.
bool delivers_natively(const RoomSettings& settings);

} // namespace roomhost
