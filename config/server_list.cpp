#include <roomhost/config/server_list.hpp>

#include <roomhost/config/server_entry.hpp>
#include <roomhost/config/tool_rules.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace roomhost::config {
namespace {

using ServerNames = std::set<std::string>;

/// `mcp` holds OpenCode's servers, or `servers` with them, or Gemini CLI's policy lists.
Field list_under_mcp(const Field& mcp) {
  auto nested = mcp.peek("servers");
  if (nested.json().is_object() && !nested.json()["type"].is_string())
    return nested;
  const auto members = mcp.json().members();
  const bool policy =
      !members.empty() && std::none_of(members.begin(), members.end(),
                                       [](auto each) { return each.value.is_object(); });
  return policy ? Field{mcp.reading(), {}} : mcp;
}

struct ServerList {
  Field field;
  std::string_view root_key;
};

ServerList find_server_list(const Section& root) {
  ServerList found{root.member("mcpServers", {})};
  for (const auto key : server_list_keys) {
    const auto list = key == "mcp" ? list_under_mcp(root[key]) : root[key];
    if (!list.blank() && !found.field.blank())
      root.fail(fmt::format(R"(servers are listed under both "{}" and "{}"; keep one)",
                            found.root_key, key));
    if (list && found.field.blank())
      found = {list, key};
  }
  return found;
}

/// What Claude Code keeps for the folder that the command works in.
Field claude_project(const Section& root) {
  const auto* file = root.reading().file();
  return file ? root["projects"].peek(file->workspace.native()) : Field{root.reading(), {}};
}

BareTimeout bare_timeout_of(const ServerList& list) {
  const auto* file = list.field.reading().file();
  if (list.root_key == "context_servers" ||
      (file && to_lower(file->file.filename().native()) == "cline_mcp_settings.json"))
    return BareTimeout::call_in_seconds;
  return list.root_key == "mcp" ? BareTimeout::start : BareTimeout::call;
}

/// The lists of names, outside the entries, that switch servers on and off.
class ServerSwitches {
public:
  ServerSwitches(const Section& root, const Field& project) {
    for (const auto& list :
         {root["disabledServers"], root["disabledMcpServers"], root["disabledMcpjsonServers"],
          root["deniedMcpServers"], root["excludeMCPServers"], root["mcp"].peek("excluded"),
          project.peek("disabledMcpServers"), project.peek("disabledMcpjsonServers")})
      off_.merge(names_in(list));
    for (const auto& list :
         {root["allowedMcpServers"], root["allowMCPServers"], root["mcp"].peek("allowed")})
      if (list && !is_opencode_server(list))
        only_.push_back(names_in(list));
    forced_on_ = names_in(root["enabledServers"]);
  }

  bool leave_on(const std::string& name, const Field& entry) const {
    const auto holds = [&](const ServerNames& names) { return names.contains(name); };
    return !holds(off_) && std::all_of(only_.begin(), only_.end(), holds) &&
           (holds(forced_on_) || !is_switched_off(Section{entry}));
  }

private:
  static bool is_opencode_server(const Field& list) { return list.json()["type"].is_string(); }

  static ServerNames names_in(const Field& list) {
    ServerNames names;
    if (is_opencode_server(list))
      return names;
    for (const auto& element : list.elements()) {
      const auto name = element.json().is_object() ? element.peek("serverName") : element;
      if (!name)
        element.fail("cannot be honoured: only a server's name can be matched");
      names.insert(name.literal());
    }
    return names;
  }

  ServerNames off_;
  std::vector<ServerNames> only_;
  ServerNames forced_on_;
};

/// Each entry of an object, or of an array of named entries, with its name as its key.
std::vector<Field> entries_of(const Field& list) {
  if (!list.json().is_array())
    return Section{list}.members();
  std::vector<Field> entries;
  ServerNames names;
  for (const auto& element : list.elements()) {
    const auto name = element.peek("name").literal();
    if (name.empty())
      element.fail(R"(must be an object with a "name")");
    if (!names.insert(name).second)
      element.fail(fmt::format("the name {} is repeated; keep one", in_quotes(name)));
    entries.push_back(list.member(name, element.json()));
  }
  return entries;
}

/// A project's own entry takes the place of the user's that has its name.
std::vector<Field> merged_entries(const Field& list, const Field& project_list) {
  auto entries = entries_of(list);
  const auto own = entries_of(project_list);
  ServerNames names;
  for (const auto& entry : own)
    names.insert(entry.key());
  std::erase_if(entries, [&](const Field& entry) { return names.contains(entry.key()); });
  entries.insert(entries.end(), own.begin(), own.end());
  return entries;
}

/// Zed's profiles choose tools for its own agent, and which profile is meant is not known.
void warn_of_zed_profiles(const Section& root) {
  const auto profiles = root["agent"].peek("profiles");
  for (const auto& profile : profiles.json().members())
    if (!profile.value["context_servers"].members().empty())
      return profiles.warn(R"(Zed's profiles are not applied; limit tools with "toolPolicy")");
}

} // namespace

std::vector<Field> server_entries(const Section& root) {
  return merged_entries(find_server_list(root).field, claude_project(root).peek("mcpServers"));
}

std::optional<std::vector<ServerSpec>> read_servers(const Section& root) {
  const auto list = find_server_list(root);
  const auto project = claude_project(root);
  if (!list.field && !project.peek("mcpServers"))
    return std::nullopt;
  warn_of_zed_profiles(root);

  const ServerSwitches switches{root, project};
  const ToolRules rules{root};
  const auto bare_timeout = bare_timeout_of(list);
  std::vector<ServerSpec> servers;
  for (const auto& entry : server_entries(root)) {
    if (root.reading().error())
      break;
    if (!switches.leave_on(entry.key(), entry))
      continue;
    servers.push_back(read_server(entry.key(), Section{entry}, bare_timeout));
    rules.apply(servers.back());
  }
  return servers;
}

} // namespace roomhost::config
