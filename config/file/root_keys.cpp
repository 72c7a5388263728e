#include <roomhost/config/file/root_keys.hpp>

#include <roomhost/config/file/node_section.hpp>
#include <roomhost/config/provider.hpp>
#include <roomhost/config/repository.hpp>
#include <roomhost/config/sandbox.hpp>
#include <roomhost/config/server_list.hpp>
#include <roomhost/config/settings.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost::config {
namespace {

/// Keys that are a slip away from one of roomhost's, and are meant as they are.
const Keys lookalike_keys{"mode", "note", "code", "server", "workspaces", "label", "budgets"};

/// Files have always been free to use these for other things. So one is roomhost's only if its
/// value fits, and a slip is no more than a warning.
const Keys workspace_keys{"files", "checkpoints", "repository"};

bool is_workspace_setting(const Field& member) {
  if (member.key() == "repository")
    return names_a_clone(member);
  return is_among(member.key(), workspace_keys) &&
         (member.json().is_true() || member.json().is_false());
}

void warn_of_near_workspace_setting(const Field& member) {
  const auto key = nearest_key(member.key(), workspace_keys);
  if (key == "repository")
    member.warn(R"(is ignored; roomhost's own is "repository": {"url": …})");
  else if (key)
    member.warn("is ignored; roomhost's own is \"" + std::string{*key} + "\": true");
}

Keys file_keys() {
  auto keys = room_keys;
  std::erase_if(keys, [](auto key) { return is_among(key, workspace_keys); });
  keys.insert(keys.end(), {"workspaceRoot", "node"});
  return keys;
}

/// Whether a member of `section` is, or is nearly, one of `keys`. Its shape must fit too:
/// OpenCode's agents have any names, and Claude Code's sandbox has a `network`.
bool uses_any(const Field& section, const Keys& keys) {
  const auto members = section.json().members();
  return std::any_of(members.begin(), members.end(), [&](const JsonMember& member) {
    const auto key = nearest_key(member.key.string(), keys);
    if (key == "network" || key == "provider")
      return member.value["allow"].present() || member.value["api"].present() ||
             (key == "network" && !member.value.is_object());
    return key && member.value.is_object() == (key == "env" || key == "providerEnv");
  });
}

/// Other clients have an `agent`, a `sandbox` and a `node` too, with other things in them.
bool has_foreign_shape(const Field& member) {
  if (member.key() == "agent" || member.key() == "agents")
    return !uses_any(member, agent_keys);
  if (member.key() == "budget")
    return !uses_any(member, budget_keys);
  if (member.key() == "labels")
    return !member.json().is_object();
  if (member.key() == "node")
    return !uses_any(member, node_keys());
  return member.key() == "sandbox" && !member.blank() && !member.json().is_true() &&
         !uses_any(member, sandbox_keys);
}

void warn_of_foreign_sandbox(const Field& sandbox) {
  if (!sandbox.blank() && !sandbox.json()["enabled"].is_false())
    sandbox.warn(R"(another client's sandbox is not applied; roomhost's own is "sandbox": true)");
}

/// A server at the root may be called `repository`, but it has no `ref`, and no such URL.
bool is_clearly_a_clone(const JsonMember& member) {
  const auto url = to_lower(member.value["url"].string());
  return member.key.equals("repository") && !url.empty() &&
         (member.value["ref"].present() || url.ends_with(".git") || url.starts_with('/') ||
          url.starts_with("file:"));
}

/// Claude Code's `statusLine` has a command too, and the type "command".
bool is_root_server(const JsonMember& member) {
  const auto& entry = member.value;
  return !member.key.equals("agent") && !member.key.equals("resolver") &&
         !is_clearly_a_clone(member) && !entry["type"].equals("command") &&
         (entry["command"].is_string() || entry["command"].is_array() || entry["url"].is_string());
}

} // namespace

Json with_servers_listed(Json document) {
  const auto keys = file_keys();
  JsonObject servers;
  JsonObject rest;
  bool any_server = false;
  bool any_own = false;
  bool any_other = false;
  for (const auto& member : document.members()) {
    const auto key = member.key.string();
    // An entry that has lost its name must not be read as a server called "mcpServers".
    const bool server = !is_annotation(key) && key != "mcpServers" && is_root_server(member);
    if (!server && (is_among(key, server_list_keys) || key == "projects"))
      return document;
    const bool is_switch = member.value.is_true() || member.value.is_false();
    const bool own =
        !server && (is_among(key, keys) || (is_switch && is_among(key, workspace_keys)) ||
                    is_clearly_a_clone(member));
    const bool listed = !own && !is_annotation(key);
    (listed ? servers : rest).add(member);
    any_server = any_server || server;
    any_own = any_own || own;
    any_other = any_other || (listed && !server);
  }
  // Beside roomhost's own keys, other things are another client's. Else they are faulty servers.
  if (!any_server || (any_own && any_other))
    return document;
  return rest.add("mcpServers", servers).json();
}

std::vector<Field> own_members(const Section& root) {
  const auto keys = file_keys();
  const auto& members = root.members();
  const bool foreign_file = std::any_of(members.begin(), members.end(), [&](const Field& member) {
    return (!nearest_key(member.key(), keys) && !is_workspace_setting(member)) ||
           is_among(member.key(), lookalike_keys) || member.key() == "mcp_servers";
  });
  warn_of_foreign_sandbox(root["tools"].peek("sandbox"));

  std::vector<Field> own;
  for (const auto& member : members) {
    const auto& key = member.key();
    if (foreign_file && has_foreign_shape(member)) {
      if (key == "sandbox")
        warn_of_foreign_sandbox(member);
    } else if (is_among(key, keys) || is_workspace_setting(member)) {
      own.push_back(member);
    } else if (!is_among(key, server_list_keys) && !is_among(key, lookalike_keys)) {
      refuse_misspelling(member, keys);
      warn_of_near_workspace_setting(member);
    }
  }
  return own;
}

} // namespace roomhost::config
