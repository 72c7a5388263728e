#include <roomhost/agents/omp/kind.hpp>

#include <roomhost/agents/launching.hpp>
#include <roomhost/agents/omp/command.hpp>
#include <roomhost/agents/omp/driver.hpp>
#include <roomhost/agents/omp/providers.hpp>
#include <roomhost/agents/omp/settings.hpp>
#include <roomhost/messages/json/edit.hpp>

namespace roomhost::omp {
namespace {

/// OMP splits what is over 1 MiB into chunks. The rest is room for a later version's larger frames.
constexpr std::size_t longest_agent_line = 4 * mib;

Result<void> check_agent(const AgentSpec& agent) {
  if (auto model = check_model(agent); !model)
    return model;
  return check_command(agent);
}

Result<AgentPlan> plan_agent(const AgentContext& context) {
  if (auto valid = check_agent(context.agent); !valid)
    return valid.error();
  if (auto key = check_provider_key(context.agent); !key)
    return key.error();

  const Layout layout{context.folder};
  AgentPlan plan{layout.empty_overlay(), command(context, layout), longest_agent_line,
                 secrets_of(context)};
  add_settings(plan.overlay, context.agent, layout);
  NativeNames names;
  if (context.agent.delivery == Delivery::native) {
    names = NativeNames{context.servers};
    if (auto added = add_plugin(plan.overlay, context, names, layout); !added)
      return added.error();
  }
  plan.driver =
      std::make_shared<Driver>(context.agent, context.limits, std::move(names), plan.secrets);
  return plan;
}

/// OMP goes to the folder that a session's header names. A line with the title may come first.
void relocate_session(ForkedFile& file) {
  if (!file.path.ends_with(".jsonl"))
    return;
  for (std::size_t at = 0, end = 0; (end = file.head.find('\n', at)) != std::string::npos;
       at = end + 1) {
    const auto line = Json::parse(file.head.substr(at, end - at));
    if (line && (*line)["type"].equals("session")) {
      file.head.replace(at, end - at, without(*line, "cwd").add("cwd", file.to).take());
      return;
    }
  }
}

} // namespace

AgentKind kind() {
  return {.check = check_agent,
          .check_key = check_provider_key,
          .plan = plan_agent,
          .key_names = [](std::string_view model) { return key_names(provider_of(model)); },
          .overlay_paths =
              [](const std::filesystem::path& folder) {
                return Layout{folder}.empty_overlay().transient;
              },
          .own_tool_names = own_tool_names(),
          .project_config = ".omp/mcp.json",
          .home_config = ".omp/agent/mcp.json",
          .programs = "OMP and Bun",
          .version_command = "omp --version",
          .name = "omp",
          .program = "omp",
          .has_fast_form = true,
          .capabilities = {.steering = true,
                           .images = true,
                           .resume = true,
                           .approval = true,
                           .builtin_tools = true,
                           .native_delivery = true,
                           .tool_changes = true},
          .apis = every_provider_api,
          .memory_bytes = 256 * mib,
          .sessions_folder = "sessions",
          .conversation = {{"sessions", "agent/blobs"}, relocate_session}};
}

} // namespace roomhost::omp
