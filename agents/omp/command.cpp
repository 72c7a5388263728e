#include <roomhost/agents/omp/command.hpp>

#include <roomhost/agents/launching.hpp>
#include <roomhost/agents/omp/providers.hpp>
#include <roomhost/agents/omp/settings.hpp>
#include <roomhost/messages/environment.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace roomhost::omp {
namespace {

constexpr std::string_view over_rpc = "roomhost drives OMP in its RPC mode";
constexpr std::string_view own_sessions = "roomhost keeps each room's conversation";

constexpr auto owned_flags = std::to_array<OwnedFlag>({
    {"--api-key", "use agent.provider, agent.apiKey or agent.providerEnv"},
    {"--model", "use agent.model"},
    {"--provider", "use agent.model"},
    {"--approval-mode", "use agent.approval"},
    {"--auto-approve", "use agent.approval"},
    {"--yolo", "use agent.approval"},
    {"--cwd", "the agent works in the room's workspace"},
    {"--mode", over_rpc},
    {"--print", over_rpc},
    {"-p", over_rpc},
    {"--continue", own_sessions},
    {"-c", own_sessions},
    {"--resume", own_sessions},
    {"-r", own_sessions},
    {"--session", own_sessions},
    {"--session-dir", own_sessions},
});

bool is_tool_name(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(),
                                      [](char c) { return is_alphanumeric(c) || c == '_'; });
}

/// OMP does not start without a trusted extension, and refuses to mix the two kinds.
std::string_view extension_flag(const AgentSpec& agent) {
  constexpr std::string_view trusted = "--trusted-extension";
  const bool has_trusted = std::any_of(agent.args.begin(), agent.args.end(),
                                       [&](const auto& word) { return word.starts_with(trusted); });
  return has_trusted || may_ask(agent) ? trusted : "--extension";
}

std::vector<std::string> command_line(const AgentContext& context, const Layout& layout) {
  const auto& agent = context.agent;
  auto argv = given_command(context);
  const auto add = [&](auto&&... words) { (argv.emplace_back(words), ...); };
  // In `rpc` OMP 18.2 connects to its servers while it makes its session, and never shows the tools
  // of one that answers between its 250 ms wait and the session's end. `rpc-ui` connects
  // afterwards.
  add("--mode", agent.delivery == Delivery::native ? "rpc-ui" : "rpc");
  add("--cwd", context.workspace.native(), "--config", layout.settings());
  add("--session-dir", layout.sessions());
  add("--no-extensions", "--no-skills", "--no-rules", "--no-lsp");
  add("--model",
      uses_endpoint(agent) ? fmt::format("{}/{}", endpoint_provider, agent.model) : agent.model);
  if (agent.resume)
    add("--continue");
  if (!agent.instructions.empty())
    add("--append-system-prompt", layout.instructions());
  add(extension_flag(agent), layout.extension());
  if (agent.builtin_tools && agent.builtin_tools->empty())
    add("--no-tools");
  else if (agent.builtin_tools)
    add("--tools", join(*agent.builtin_tools, ","));
  if (agent.delivery == Delivery::native)
    add("--plugin-dir", layout.plugin());
  argv.insert(argv.end(), agent.args.begin(), agent.args.end());
  return argv;
}

/// OMP has one timeout for all its servers, so each gets the longest.
Millis native_call_timeout(const AgentContext& context) {
  Millis longest = context.servers.empty() ? context.limits.call_timeout : Millis{};
  for (const auto& server : context.servers)
    longest = std::max(longest, server.call_timeout.value_or(context.limits.call_timeout));
  return longest;
}

Environment omp_environment(const AgentContext& context, const Layout& layout) {
  const auto& agent = context.agent;
  Environment own{{"HOME", layout.home()},
                  {"TMPDIR", layout.tmp()},
                  {"PI_CODING_AGENT_DIR", layout.agent()},
                  {"BUN_RUNTIME_TRANSPILER_CACHE_PATH", layout.cache()}};
  if (const auto& key = agent.provider ? agent.provider->key : agent.api_key; !key.empty())
    own[std::string{endpoint_key_name}] = key;
  if (agent.delivery == Delivery::native)
    own["OMP_MCP_TIMEOUT_MS"] = std::to_string(native_call_timeout(context).count());
  // An operator who wants an instance's role, or traces, can set these.
  auto env = agent_environment(
      context, {{"AWS_EC2_METADATA_DISABLED", "true"}, {"OTEL_SDK_DISABLED", "true"}},
      std::move(own));
  if (agent.provider)
    keep_loopback_from_proxy(env);
  return env;
}

} // namespace

Result<void> check_command(const AgentSpec& agent) {
  if (agent.command.empty() || agent.command.front().empty())
    return Error{Errc::invalid_config, "agent.command is empty: leave it out to run \"omp\""};
  if (auto flags = check_flags(agent, owned_flags); !flags)
    return flags;
  if (agent.builtin_tools)
    for (const auto& name : *agent.builtin_tools)
      if (!is_tool_name(name))
        return Error{
            Errc::invalid_config,
            fmt::format("agent.builtinTools: {} is not the name of a tool, such as \"read\"",
                        in_quotes(name))};
  // A misspelt name would ask about nothing.
  const auto rules = agent.approval_rules.value_or(ApprovalRules{});
  for (const auto& pattern : rules.ask)
    if (const auto own = own_tool_names(); pattern.find('/') == std::string::npos &&
                                           std::none_of(own.begin(), own.end(), [&](auto name) {
                                             return glob_matches(pattern, name);
                                           }))
      return Error{Errc::invalid_config, fmt::format("agent.approval.ask: {} is neither a built-in "
                                                     "tool, such as \"bash\", nor server/tool",
                                                     in_quotes(pattern))};
  return {};
}

ProcessSpec command(const AgentContext& context, const Layout& layout) {
  return {command_line(context, layout), omp_environment(context, layout), layout.launch()};
}

Error explain_exit(std::string_view program, bool not_found, std::string_view detail) {
  if (not_found)
    return {
        Errc::agent_failed,
        fmt::format("the agent's command {} was not found: run `roomhost install omp` and leave "
                    "agent.command out, or install OMP with `npm install -g --allow-scripts=bun "
                    "@oh-my-pi/pi-coding-agent bun`",
                    in_quotes(program))};
  // What `env` says about OMP's first line depends on the locale, but for these parts.
  if (glob_matches("*status 127*env*bun*", detail))
    return {Errc::agent_failed, "OMP runs on Bun, and \"bun\" is not on PATH: install it with `npm "
                                "install -g --allow-scripts=bun bun`, or add its folder to PATH"};
  if (glob_matches("*Bun's postinstall script was not run*", detail))
    return {Errc::agent_failed, "OMP runs on Bun, and npm did not finish installing it: run `npm "
                                "install -g --allow-scripts=bun bun`"};
  return {Errc::agent_failed, fmt::format("the agent {}", detail)};
}

} // namespace roomhost::omp
