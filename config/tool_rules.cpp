#include <roomhost/config/tool_rules.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::config {
namespace {

using Globs = std::vector<std::string>;

/// A server's name as clients put it into the names of its tools.
std::string client_spelling(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !is_alphanumeric(c) && c != '-'; }, '_');
  return name;
}

/// The globs that match `text` just when `pattern` matches `prefix + text`.
Globs globs_after(std::string_view pattern, std::string_view prefix) {
  std::vector<bool> reached(pattern.size() + 1);
  reached[0] = true;
  for (const char c : prefix) {
    std::vector<bool> next(reached.size());
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (reached[at] && pattern[at] == '*')
        next[at] = reached[at + 1] = true;
      else if (reached[at] && (pattern[at] == '?' || pattern[at] == c))
        next[at + 1] = true;
    }
    reached = std::move(next);
  }
  Globs globs;
  for (std::size_t at = 0; at < pattern.size(); ++at)
    if (reached[at])
      globs.emplace_back(pattern.substr(at));
  return globs;
}

/// Clients write a `.` in a tool's name as `_`, so a denial must cover both.
Globs with_dots(const std::string& glob) {
  constexpr std::size_t most_spellings = 32;
  Globs spellings{glob};
  for (auto at = glob.find('_'); at != std::string::npos; at = glob.find('_', at + 1)) {
    const auto count = spellings.size();
    for (std::size_t i = 0; i < count; ++i) {
      if (count < most_spellings)
        spellings.push_back(spellings[i]);
      spellings[i][at] = count < most_spellings ? '.' : '?';
    }
  }
  return spellings;
}

/// False only if no name can match both.
bool may_overlap(std::string_view a, std::string_view b) {
  const auto head = [](std::string_view glob) { return glob.substr(0, glob.find_first_of("*?")); };
  const auto tail = [](std::string_view glob) { return glob.substr(glob.find_last_of("*?") + 1); };
  if (head(a) == a || head(b) == b)
    return head(a) == a ? glob_matches(b, a) : glob_matches(a, b);
  return (head(a).starts_with(head(b)) || head(b).starts_with(head(a))) &&
         (tail(a).ends_with(tail(b)) || tail(b).ends_with(tail(a)));
}

/// Lets one more rule override `filter`. False if no filter says the same.
bool override_filter(ToolFilter& filter, const std::string& glob, bool allows, Reading& reading) {
  if (glob.find_first_not_of('*') == std::string::npos) {
    filter = allows ? ToolFilter{} : ToolFilter{Globs{}};
    return true;
  }
  for (auto& spelling : with_dots(glob)) {
    if (!reading.spend((spelling.size() + sizeof(std::string)) *
                       (allows ? filter.deny.size() + 1 : 1)))
      return true;
    if (allows)
      std::erase(filter.deny, spelling);
    if (!allows)
      filter.deny.push_back(std::move(spelling));
    else if (filter.allow)
      filter.allow->push_back(std::move(spelling));
  }
  return !allows || std::none_of(filter.deny.begin(), filter.deny.end(),
                                 [&](const auto& denied) { return may_overlap(denied, glob); });
}

} // namespace

ToolRules::ToolRules(const Section& root) {
  const auto default_agent = root["default_agent"].json().string();
  const auto agent_name = default_agent.empty() ? "build" : default_agent;
  const auto agent = root["agent"].peek(agent_name);
  add_opencode_tools(root["tools"]);
  add_opencode_tools(agent.peek("tools"));
  add_opencode_permission(root["permission"]);
  add_opencode_rules(root["permissions"]);
  add_opencode_permission(agent.peek("permission"));
  add_opencode_rules(root["agents"].peek(agent_name).peek("permissions"));
  add_claude(root["permissions"].peek("deny"));
  add_gemini(root["tools"].peek("exclude"));
  add_gemini(root["excludeTools"]);
}

void ToolRules::add_opencode_tools(const Field& tools) {
  for (const auto& rule : tools.json().members())
    if (const auto glob = rule.key.string(); rule.value.is_true() || rule.value.is_false())
      switches_.push_back({tools.member(glob, rule.value), glob, rule.value.is_true(), "", "_"});
}

void ToolRules::add_opencode_permission(const Field& permission) {
  if (permission.json().equals("deny"))
    permissions_.push_back({permission, "*"});
  for (const auto& rule : permission.json().members()) {
    const auto glob = rule.key.string();
    const auto action = rule.value.is_object() ? rule.value["*"] : rule.value;
    if (action.is_string())
      permissions_.push_back(
          {permission.member(glob, action), glob, !action.equals("deny"), "", "_"});
  }
}

/// The second format. A rule for only some resources is not about a whole tool.
void ToolRules::add_opencode_rules(const Field& rules) {
  if (!rules.json().is_array())
    return;
  for (const auto& rule : rules.elements()) {
    if (!rule.json()["action"].is_string() || !rule.json()["effect"].is_string())
      rule.fail(R"(needs an "action" and an "effect")");
    else if (const auto resource = rule.peek("resource"); !resource || resource.json().equals("*"))
      permissions_.push_back(
          {rule, rule.peek("action").literal(), !rule.json()["effect"].equals("deny"), "", "_"});
  }
}

void ToolRules::add_claude(const Field& deny) {
  for (const auto& element : deny.elements()) {
    const auto rule = element.literal();
    if (!rule.starts_with("mcp__"))
      continue;
    const auto name = rule.substr(0, rule.find('('));
    permissions_.push_back({element, name, false, "mcp__", "__"});
    permissions_.push_back({element, name + "__*", false, "mcp__", "__"});
  }
}

void ToolRules::add_gemini(const Field& exclude) {
  for (const auto& element : exclude.elements()) {
    const auto name = element.literal();
    if (name.find('(') != std::string::npos) // One command of its built-in shell.
      continue;
    permissions_.push_back({element, name});
    permissions_.push_back({element, name, false, "", "__"});
    permissions_.push_back({element, name, false, "mcp_", "_"});
  }
}

void ToolRules::apply(ServerSpec& server) const {
  narrow(server, switches_);
  narrow(server, permissions_);
}

void ToolRules::narrow(ServerSpec& server, const std::vector<Rule>& rules) {
  const auto spelling = client_spelling(server.name);
  ToolFilter filter;
  for (const auto& rule : rules) {
    auto& reading = rule.field.reading();
    const auto prefix =
        rule.joint.empty() ? "" : fmt::format("{}{}{}", rule.lead, spelling, rule.joint);
    if (!reading.spend((prefix.size() + 1) * (rule.pattern.size() + 1)))
      return;
    for (const auto& glob : globs_after(rule.pattern, prefix))
      if (!override_filter(filter, glob, rule.allows, reading))
        return rule.field.fail(fmt::format(
            "allows some of what an earlier rule denies on the server {}, which cannot be "
            "honoured; deny all of its tools first, or deny the others by name",
            in_quotes(server.name)));
  }
  if (filter.allow && !filter.allow->empty() && server.tools.allow)
    rules.back().field.fail(fmt::format(
        "the server {} has another list of allowed tools too; keep one", in_quotes(server.name)));
  if (filter.allow)
    server.tools.allow = std::move(filter.allow);
  server.tools.deny.insert(server.tools.deny.end(), filter.deny.begin(), filter.deny.end());
}

} // namespace roomhost::config
