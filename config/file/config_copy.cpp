#include <roomhost/config/file/config_copy.hpp>

#include <roomhost/config/file/document_file.hpp>
#include <roomhost/config/file/root_keys.hpp>
#include <roomhost/config/file/server_copy.hpp>
#include <roomhost/config/server_list.hpp>
#include <roomhost/messages/json/writer.hpp>

#include <algorithm>

namespace roomhost::config {
namespace {

const Keys keys_without_paths{"identity", "toolPolicy", "activity", "limits",
                              "budget",   "labels",     "node"};

Json copy_servers(const Section& root, const std::vector<ServerSpec>& servers) {
  JsonObject out;
  auto next = servers.begin(); // They are in the order of their entries.
  for (const auto& field : server_entries(root)) {
    const Section entry{field};
    const bool on = next != servers.end() && next->name == entry.key();
    out.add(entry.key(), on ? copy_server(*next++, entry) : copy_switched_off(entry));
  }
  return out.json();
}

JsonObject policy_for_patterns(const std::vector<ServerSpec>& servers) {
  std::vector<std::string> allow;
  for (const auto& server : servers)
    for (const auto& glob :
         allows_by_pattern(server) ? *server.tools.allow : std::vector<std::string>{"*"})
      allow.push_back(server.name + '/' + glob);
  return JsonObject{}.add("//", "List here each server that you add.").add("allow", allow);
}

void copy_own_keys(JsonObject& out, const std::vector<Field>& own) {
  for (const auto& member : own) {
    const auto& reading = member.reading();
    const bool plain =
        is_among(member.key(), keys_without_paths) || member.json().is_true() || member.blank();
    if (member.key() == "mcpServers")
      continue;
    if (!plain && reading.project() != reading.file()->copied_to)
      member.fail("may hold paths that start from this file's folder; use the file as it is with "
                  "--config, or run init in its folder");
    out.add(member.key(), copy_value(member));
  }
}

} // namespace

Result<ConfigCopy> copy_config(const std::filesystem::path& file,
                               const std::filesystem::path& folder, IfServerless serverless) {
  const auto document = load_document(file);
  if (!document)
    return Error{Errc::invalid_config, in_file(file, document.error().detail)};
  auto context = context_of(file, {});
  context.workspace = context.copied_to = real_folder(folder);
  Reading reading{context};
  const Section root{Field{reading, *document}};
  const auto listed = read_servers(root);
  if (!listed && serverless == IfServerless::copy_nothing)
    return ConfigCopy{JsonObject{}.json()};
  const auto own = own_members(root);
  if (!listed && own.empty() && !root.members().empty())
    refuse_serverless(root);

  const auto servers = listed.value_or(std::vector<ServerSpec>{});
  JsonObject out;
  out.add("mcpServers", copy_servers(root, servers));
  if (std::any_of(servers.begin(), servers.end(), allows_by_pattern)) {
    if (root["toolPolicy"])
      root["toolPolicy"].fail("cannot be merged with the other client's patterns; keep one");
    out.add("toolPolicy", policy_for_patterns(servers));
  }
  copy_own_keys(out, own);
  if (const auto& error = reading.error())
    return Error{Errc::invalid_config, in_file(file, error->detail)};
  ConfigCopy copy{out.json()};
  for (const auto& warning : reading.warnings())
    copy.warnings.push_back(in_file(file, warning));
  if (document->text().find("${input:") != std::string_view::npos)
    copy.warnings.push_back(
        in_file(file, "nobody can be prompted, so each ${input:id} is now the variable ${ID}"));
  return copy;
}

} // namespace roomhost::config
