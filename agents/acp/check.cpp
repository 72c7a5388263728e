#include <roomhost/agents/acp/check.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace roomhost::acp {
namespace {

Error misconfigured(std::string why) {
  return {Errc::invalid_config, std::move(why)};
}

Result<void> check_program(const Profile& profile, const AgentSpec& agent) {
  if (agent.command.empty() || agent.command.front().empty() ||
      (!profile.is_known() && has_default_command(agent)))
    return misconfigured(profile.is_known()
                             ? "agent.command is empty: leave it out to run the usual program"
                             : R"(an agent of kind "acp" needs agent.command, which starts it)");
  return check_flags(agent, profile.owned_flags);
}

Result<void> check_model_access(const Profile& profile, const AgentSpec& agent) {
  if (!agent.base_url.empty() || !agent.api_key.empty())
    return cannot_honour(profile.name, agent.base_url.empty() ? "apiKey" : "baseUrl",
                         R"(set "url" and "key" in agent.provider)");
  if (profile.is_known() && !agent.provider)
    return misconfigured(fmt::format(
        R"(an agent of kind "{}" needs agent.provider: it reaches its model only through the relay)",
        profile.name));
  if (agent.provider && (trim(agent.model).empty() || printable(agent.model) != agent.model))
    return misconfigured("agent.model must be the provider's name for a model");
  if (agent.context_window && !profile.takes_context_window)
    return cannot_honour(profile.name, "contextWindow", "it cannot be told that");
  if (agent.max_tokens && !profile.takes_max_tokens)
    return cannot_honour(profile.name, "maxTokens", "it cannot be told that");
  return {};
}

Result<void> check_own_tools(const Profile& profile, const AgentSpec& agent) {
  if (agent.builtin_tools && !profile.capabilities.builtin_tools)
    return cannot_honour(profile.name, "builtinTools", "its tools cannot all be switched off");
  if (asks_about_own_tools(agent) && !profile.capabilities.approval)
    return cannot_honour(profile.name, "approval",
                         R"(it may run its own tools unasked. Ask only about MCP tools, as with )"
                         R"({"ask": ["*/*"]}, and confine the rest with a sandbox)");
  const auto unknown = [&](std::string_view key, std::string_view name) {
    return misconfigured(fmt::format(R"(agent.{}: {} is no tool of kind "{}", which has {})", key,
                                     in_quotes(name), profile.name,
                                     fmt::join(profile.own_tools, ", ")));
  };
  for (const auto& name : agent.builtin_tools.value_or(std::vector<std::string>{}))
    if (!is_among(name, profile.own_tools))
      return unknown("builtinTools", name);
  // A misspelt name would ask about nothing.
  for (const auto& pattern : agent.approval_rules.value_or(ApprovalRules{}).ask)
    if (pattern.find('/') == std::string::npos &&
        std::ranges::none_of(profile.own_tools,
                             [&](auto name) { return glob_matches(pattern, name); }))
      return unknown("approval.ask", pattern);
  return {};
}

} // namespace

Error cannot_honour(std::string_view kind, std::string_view key, std::string_view why) {
  return misconfigured(
      fmt::format(R"(agent.{} cannot be honoured by an agent of kind "{}": {})", key, kind, why));
}

bool has_own_tool(const AgentSpec& agent, std::string_view name) {
  return !agent.builtin_tools || std::ranges::count(*agent.builtin_tools, name) > 0;
}

Result<void> check_agent(const Profile& profile, const AgentSpec& agent) {
  for (const auto check : {check_program, check_model_access, check_own_tools})
    if (auto checked = check(profile, agent); !checked)
      return checked;
  if (agent.delivery == Delivery::native && !profile.capabilities.native_delivery)
    return cannot_honour(profile.name, "delivery",
                         R"(it may alter a server's values, or start without a required server. )"
                         R"(Set it to "bridge")");
  return profile.check == nullptr ? Result<void>{} : profile.check(agent);
}

} // namespace roomhost::acp
