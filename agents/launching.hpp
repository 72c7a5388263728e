#pragma once

#include <roomhost/agents/plan.hpp>

// What is the same in starting any kind of agent.

namespace roomhost {

/// A flag that would undo what roomhost promises, or put a secret on a command line.
struct OwnedFlag {
  std::string_view flag;
  std::string_view instead;
};

/// Whether the user has left the choice of the agent's program to roomhost.
bool has_default_command(const AgentSpec& agent);

Result<void> check_flags(const AgentSpec& agent, std::span<const OwnedFlag> owned_flags);

/// `agent.command`, for a process that does not start in the workspace.
std::vector<std::string> given_command(const AgentContext& context);

/// From the bottom up: roomhost's own allow-list, `defaults`, `agent.env`, `agent.provider_env`,
/// `own` and the room's identity. It finds no D-Bus.
Environment agent_environment(const AgentContext& context, Environment defaults, Environment own);

std::shared_ptr<const Secrets> secrets_of(const AgentContext& context);

/// Agents attach the file that `@path` names, whatever their tools and approval are. An invisible
/// word joiner before the `@` undoes that.
std::string without_attachments(std::string_view prompt);

Error not_native(const ServerSpec& server, std::string_view why);

} // namespace roomhost
