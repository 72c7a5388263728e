#include <roomhost/messages/tool_policy.hpp>

#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost {
namespace {

template <class Matches>
bool filter_passes(const ToolFilter& filter, Matches matches) {
  return std::none_of(filter.deny.begin(), filter.deny.end(), matches) &&
         (!filter.allow || std::any_of(filter.allow->begin(), filter.allow->end(), matches));
}

/// Either name may hold slashes. The halves are matched apart, so that `files/*` does not reach the
/// tools of a server called `files/admin`.
bool policy_matches(std::string_view pattern, std::string_view server, std::string_view tool) {
  for (auto at = pattern.find('/'); at != std::string_view::npos; at = pattern.find('/', at + 1))
    if (glob_matches(pattern.substr(0, at), server) && glob_matches(pattern.substr(at + 1), tool))
      return true;
  return pattern == "*";
}

bool part_allowed(const ToolFilter& policy, std::string_view server, std::string_view part) {
  return filter_passes(policy, [&](std::string_view pattern) {
    const auto slash = pattern.rfind('/');
    if (slash == std::string_view::npos)
      return pattern == "*";
    const auto named = pattern.substr(slash + 1);
    return (named == "*" || named == part) && glob_matches(pattern.substr(0, slash), server);
  });
}

/// It matches only a part of what the other does.
bool more_specific(std::string_view pattern, std::string_view other) {
  return glob_matches(other, pattern) && !glob_matches(pattern, other);
}

bool rules_ask(const ApprovalRules& rules, std::string_view server, std::string_view tool) {
  const auto matches = [&](std::string_view pattern) {
    return server.empty()
               ? pattern.find('/') == std::string_view::npos && glob_matches(pattern, tool)
               : policy_matches(pattern, server, tool);
  };
  return std::any_of(rules.ask.begin(), rules.ask.end(), [&](const auto& ask) {
    return matches(ask) &&
           std::none_of(rules.allow.begin(), rules.allow.end(), [&](const auto& allow) {
             return matches(allow) && more_specific(allow, ask);
           });
  });
}

} // namespace

bool may_ask(const AgentSpec& agent) {
  return agent.approval_rules ? !agent.approval_rules->ask.empty()
                              : agent.approval != Approval::never;
}

bool asks_about_own_tools(const AgentSpec& agent) {
  if (!agent.approval_rules)
    return may_ask(agent);
  return std::ranges::any_of(agent.approval_rules->ask,
                             [](const auto& ask) { return ask.find('/') == std::string::npos; });
}

bool needs_approval(const AgentSpec& agent, std::string_view server, std::string_view tool,
                    bool writes, const std::vector<std::string>& stands_for) {
  const auto& rules = agent.approval_rules;
  if (!rules)
    return agent.approval == Approval::always || (agent.approval == Approval::writes && writes);
  const bool exempt =
      std::find(rules->allow.begin(), rules->allow.end(), tool) != rules->allow.end();
  return rules_ask(*rules, server, tool) ||
         (!exempt && std::any_of(stands_for.begin(), stands_for.end(),
                                 [&](const auto& other) { return rules_ask(*rules, {}, other); }));
}

bool prompts_allowed(const ToolFilter& policy, std::string_view server) {
  return part_allowed(policy, server, "@prompts");
}

bool resources_allowed(const ToolFilter& policy, std::string_view server) {
  return part_allowed(policy, server, "@resources");
}

bool tool_allowed(const ToolFilter& policy, const ServerSpec& server, std::string_view tool) {
  const auto by_both = [&](const auto& glob) { return policy_matches(glob, server.name, tool); };
  const auto by_tool = [&](const auto& glob) { return glob_matches(glob, tool); };
  return filter_passes(policy, by_both) && filter_passes(server.tools, by_tool);
}

} // namespace roomhost
