#pragma once

#include <roomhost/messages/agent/driver.hpp>
#include <roomhost/messages/launch.hpp>
#include <roomhost/messages/secrets.hpp>

#include <span>

namespace roomhost {

/// What one generation's agent is made from. `workspace_marker` is already replaced everywhere.
struct AgentContext {
  const AgentSpec& agent;
  const Limits& limits;
  const HostContext& host_context;
  std::filesystem::path workspace;
  /// The room's own, under the state folder. Erasing it erases the conversation.
  std::filesystem::path folder;
  /// Set over all else in the environment. A name with no value is removed.
  std::map<std::string, std::optional<std::string>> identity;
  /// The snapshot in native delivery; otherwise empty.
  std::vector<ServerSpec> servers;
};

/// All that it takes to run an agent.
struct AgentPlan {
  Overlay overlay;
  ProcessSpec process;
  /// The longest line that the agent may write.
  std::size_t max_line_bytes = 0;
  std::shared_ptr<const Secrets> secrets;
  std::shared_ptr<AgentDriver> driver;
};

/// Refuses, with `invalid_config` and what to do, an agent that could never start.
Result<void> check_agent(const AgentSpec& agent);

/// Fails with `invalid_config` for a server that the agent would skip, and with `agent_failed` when
/// the provider's key is missing.
Result<AgentPlan> plan_agent(const AgentContext& context);

/// The names that the agent may use for tools of its own, whether or not they are switched on.
std::span<const std::string_view> reserved_tool_names();

/// The variables that can hold the key for `provider/model`, the usual one first. Empty if unknown.
std::vector<std::string> provider_key_names(std::string_view model);

} // namespace roomhost
