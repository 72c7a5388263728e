#include <roomhost/node/commands/serve/agent_limit.hpp>

#include <roomhost/transport/memory.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

/// What "auto" allows for one live room with its agent.
constexpr std::uint64_t agent_allowance = 256 * mib;

} // namespace

AgentLimit agent_limit(const NodeSettings& settings) {
  if (settings.live_agents_by_memory) {
    const auto memory = usable_memory();
    const auto agents = agents_that_fit(memory, agent_allowance);
    return {agents, fmt::format("maxLiveAgents is {}: auto, for {} MiB of memory at {} MiB each",
                                agents, memory / mib, agent_allowance / mib)};
  }
  if (settings.max_live_agents == 0)
    return {};
  return {settings.max_live_agents, fmt::format("maxLiveAgents is {}", settings.max_live_agents)};
}

} // namespace roomhost::serve
