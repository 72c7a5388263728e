#pragma once

#include <roomhost/actors/resource_owner.hpp>
#include <roomhost/agents/kinds.hpp>

namespace roomhost {

/// How long a server with `"required": false` may hold a start.
inline constexpr Millis optional_server_grace{5000};

struct AgentSetup {
  ChildContext context;
  /// Its overlay is already written.
  AgentPlan plan;
  /// In native delivery, the servers that the agent must show tools from.
  std::shared_ptr<const Snapshot> native;
};

/// The wire to one generation's agent. All that is particular to the agent is in its driver.
msg::Agent spawn_agent(caf::actor_system& system, AgentSetup setup);

} // namespace roomhost
