#include <roomhost/agents/acp/kind.hpp>

#include <roomhost/agents/acp/check.hpp>
#include <roomhost/agents/acp/driver.hpp>
#include <roomhost/messages/environment.hpp>

#include <fmt/core.h>

namespace roomhost::acp {
namespace {

/// One line can hold a whole tool result, or an image that is replayed.
constexpr std::size_t longest_line = 64 * mib;

Overlay empty_overlay(const Profile& profile, const Layout& layout) {
  Overlay made{{layout.overlay()}, {layout.own(), layout.home(), layout.tmp(), layout.launch()}};
  for (const auto name : profile.transient)
    made.transient.push_back(std::filesystem::path{layout.own()} / name);
  return made;
}

void add_preload(Start& start) {
  constexpr std::string_view option = "--require ./preload.cjs ";
  const auto& given = start.context.agent.env;
  const auto options = given.find("NODE_OPTIONS");
  start.env["NODE_OPTIONS"] = std::string{option} + (options == given.end() ? "" : options->second);
  start.files.push_back(
      {start.layout.launch() + "/preload.cjs",
       fmt::format("process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.slice({});\n{}"
                   "require(\"node:module\").syncBuiltinESMExports();\n",
                   option.size(), start.preload)});
}

ProcessSpec process_of(const Profile& profile, Start& start) {
  const auto& context = start.context;
  auto argv = profile.runs_program(context.agent) ? std::vector{std::string{profile.program}}
                                                  : given_command(context);
  argv.insert(argv.end(), start.args.begin(), start.args.end());
  argv.insert(argv.end(), context.agent.args.begin(), context.agent.args.end());
  start.env.insert({{"HOME", start.layout.home()}, {"TMPDIR", start.layout.tmp()}});
  start.default_env.emplace("AWS_EC2_METADATA_DISABLED", "true");
  auto env = agent_environment(context, std::move(start.default_env), std::move(start.env));
  keep_loopback_from_proxy(env);
  return {std::move(argv), std::move(env), start.layout.launch()};
}

Result<AgentPlan> plan_start(const Profile& profile, const AgentContext& context) {
  const auto& agent = context.agent;
  if (auto valid = check_agent(profile, agent); !valid)
    return valid.error();
  const Layout layout{context.folder, profile.name};
  auto overlay = empty_overlay(profile, layout);
  const auto servers = native_servers(context, layout, overlay);
  if (!servers)
    return servers.error();
  Start start{context, layout, *servers};
  profile.prepare(start);
  if (!start.preload.empty())
    add_preload(start);
  overlay.files.insert(overlay.files.end(), start.files.begin(), start.files.end());

  const bool native = agent.delivery == Delivery::native;
  const auto secrets = std::make_shared<Secrets>(*secrets_of(context));
  SessionOptions session{
      start.cwd, start.session_meta.json(), start.instructions, context.host_context.guard, native,
      *servers};
  return AgentPlan{
      std::move(overlay),
      process_of(profile, start),
      longest_line,
      secrets,
      std::make_shared<Driver>(profile, agent, context.limits, std::move(session), secrets),
      !native};
}

} // namespace

AgentKind kind(const Profile& profile) {
  return {.check = [&](const AgentSpec& agent) { return check_agent(profile, agent); },
          .check_key = [](const AgentSpec&) { return Result<void>{}; },
          .plan = [&](const AgentContext& context) { return plan_start(profile, context); },
          .key_names = [](std::string_view) { return std::vector<std::string>{}; },
          .overlay_paths =
              [&](const std::filesystem::path& folder) {
                return empty_overlay(profile, {folder, profile.name}).transient;
              },
          .programs = profile.programs,
          .version_command = profile.version_command,
          .name = profile.name,
          .program = profile.program,
          .terms = profile.terms,
          .capabilities = profile.capabilities,
          .apis = profile.apis,
          .memory_bytes = profile.memory_bytes,
          .conversation = profile.conversation};
}

} // namespace roomhost::acp
