#include <roomhost/agents/kinds.hpp>

#include <roomhost/agents/omp/kind.hpp>

#include <array>

namespace roomhost {

std::span<const AgentKind> agent_kinds() {
  static const std::array kinds{omp::kind()};
  return kinds;
}

const AgentKind& kind_of(const AgentSpec& /*agent*/) {
  return agent_kinds().front();
}

} // namespace roomhost
