#include <roomhost/node/commands/serve/agent_limit.hpp>

#include <roomhost/agents/install_folder.hpp>
#include <roomhost/agents/kinds.hpp>
#include <roomhost/transport/memory.hpp>
#include <roomhost/transport/process/installed_program.hpp>
#include <roomhost/transport/system_world.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

/// What "auto" allows for one live room with its agent, by the form that rooms run by default.
std::uint64_t agent_allowance(const AgentSpec& agent) {
  const auto& kind = kind_of(agent);
  const auto folder = install_folder(agent, current_environment());
  const bool fast = kind.has_fast_form && installed_program(folder, std::string{kind.program});
  return fast ? kind.memory_bytes / 2 : kind.memory_bytes;
}

} // namespace

AgentLimit agent_limit(const Config& config) {
  const auto& settings = config.node;
  if (settings.live_agents_by_memory) {
    const auto memory = usable_memory();
    const auto each = agent_allowance(config.settings.agent.value_or(AgentSpec{}));
    const auto agents = agents_that_fit(memory, each);
    return {agents, fmt::format("maxLiveAgents is {}: auto, for {} MiB of memory at {} MiB each",
                                agents, memory / mib, each / mib)};
  }
  if (settings.max_live_agents == 0)
    return {};
  return {settings.max_live_agents, fmt::format("maxLiveAgents is {}", settings.max_live_agents)};
}

} // namespace roomhost::serve
