#include <roomhost/agents/plan.hpp>

#include <roomhost/agents/omp/command.hpp>
#include <roomhost/agents/omp/driver.hpp>
#include <roomhost/agents/omp/providers.hpp>
#include <roomhost/agents/omp/settings.hpp>

namespace roomhost {
namespace {

/// OMP splits what is over 1 MiB into chunks. The rest is room for a later version's larger frames.
constexpr std::size_t longest_agent_line = 4 * mib;

std::shared_ptr<const Secrets> secrets_of(const AgentContext& context) {
  auto secrets = std::make_shared<Secrets>();
  secrets->add(context.agent);
  for (const auto& server : context.servers)
    secrets->add(server);
  return secrets;
}

} // namespace

Result<void> check_agent(const AgentSpec& agent) {
  if (auto model = omp::check_model(agent); !model)
    return model;
  return omp::check_command(agent);
}

Result<AgentPlan> plan_agent(const AgentContext& context) {
  if (auto valid = check_agent(context.agent); !valid)
    return valid.error();
  if (auto key = omp::check_provider_key(context.agent); !key)
    return key.error();

  const omp::Layout layout{context.folder};
  AgentPlan plan{layout.empty_overlay(), omp::command(context, layout), longest_agent_line,
                 secrets_of(context)};
  omp::add_settings(plan.overlay, context.agent, layout);
  omp::NativeNames names;
  if (context.agent.delivery == Delivery::native) {
    names = omp::NativeNames{context.servers};
    if (auto added = omp::add_plugin(plan.overlay, context, names, layout); !added)
      return added.error();
  }
  plan.driver =
      std::make_shared<omp::Driver>(context.agent, context.limits, std::move(names), plan.secrets);
  return plan;
}

std::span<const std::string_view> reserved_tool_names() {
  return omp::own_tool_names();
}

std::vector<std::string> provider_key_names(std::string_view model) {
  return omp::key_names(omp::provider_of(model));
}

} // namespace roomhost
