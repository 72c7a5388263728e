#include <roomhost/agents/kinds.hpp>

#include <roomhost/agents/acp/kind.hpp>
#include <roomhost/agents/acp/other.hpp>
#include <roomhost/agents/claude/profile.hpp>
#include <roomhost/agents/codex/profile.hpp>
#include <roomhost/agents/gemini/profile.hpp>
#include <roomhost/agents/install_folder.hpp>
#include <roomhost/agents/omp/kind.hpp>
#include <roomhost/agents/opencode/profile.hpp>

#include <algorithm>
#include <array>

namespace roomhost {

std::span<const AgentKind> agent_kinds() {
  static const std::array kinds{omp::kind(),
                                acp::kind(claude::profile()),
                                acp::kind(codex::profile()),
                                acp::kind(gemini::profile()),
                                acp::kind(opencode::profile()),
                                acp::kind(acp::other_profile())};
  return kinds;
}

std::vector<std::string_view> agent_kind_names() {
  std::vector<std::string_view> names;
  for (const auto& kind : agent_kinds())
    names.push_back(kind.name);
  return names;
}

const AgentKind& kind_of(const AgentSpec& agent) {
  return agent_kinds()[static_cast<std::size_t>(agent.kind)];
}

Result<AgentPlan> plan_agent(const AgentContext& context) {
  auto plan = kind_of(context.agent).plan(context);
  if (!plan)
    return plan;
  plan->process.install_folder = install_folder(context.agent, context.host_context.environment);
  plan->folder = context.folder;
  plan->continues = context.agent.resume;
  return plan;
}

AgentStatus status_of(const AgentSpec& agent) {
  AgentStatus status{std::string{kind_of(agent).name}, kind_of(agent).capabilities};
  status.capabilities.images = status.capabilities.images && agent.images.value_or(true);
  return status;
}

AgentKindId kind_named(std::string_view name) {
  const auto kinds = agent_kinds();
  return static_cast<AgentKindId>(std::ranges::find(kinds, name, &AgentKind::name) - kinds.begin());
}

} // namespace roomhost
