#include <roomhost/config/file/config_file.hpp>

#include <roomhost/config/file/document_file.hpp>
#include <roomhost/config/file/node_section.hpp>
#include <roomhost/config/file/root_keys.hpp>
#include <roomhost/config/server_list.hpp>
#include <roomhost/config/settings.hpp>
#include <roomhost/config/values.hpp>

namespace roomhost {
namespace {

std::optional<std::filesystem::path> read_folder(const config::Field& field) {
  return field ? std::optional{config::read_path(field)} : std::nullopt;
}

/// All but the workspace, which the rest depends on.
void read_config(const config::Section& root, AgentSection agent, Config& result) {
  result.workspace_root = read_folder(root["workspaceRoot"]);
  const auto own = config::own_members(root);
  for (const auto& member : own) {
    if (member.key() == "node")
      result.node = config::read_node_settings(config::Section{member});
    else if (member.key() != "agent" || agent == AgentSection::read)
      config::read_setting(member, result.settings);
  }
  if (auto servers = config::read_servers(root))
    result.settings.servers = std::move(*servers);
  else if (own.empty() && !root.members().empty())
    config::refuse_serverless(root);
  if (result.settings.resolver && !result.settings.servers.empty())
    root["resolver"].warn("gives every server, so those listed in this file are not used");
}

} // namespace

Result<Config> load_config(const std::filesystem::path& file, const Environment& environment,
                           const std::filesystem::path& workspace,
                           const std::filesystem::path& default_workspace, AgentSection agent) {
  const auto document = config::load_document(file);
  if (!document)
    return Error{Errc::invalid_config, config::in_file(file, document.error().detail)};

  auto context = config::context_of(file, environment);
  config::Reading reading{context};
  const config::Section root{config::Field{reading, *document}};
  Config result{.workspace = read_folder(root["workspace"])};
  const auto folder = workspace.empty() ? result.workspace.value_or(default_workspace) : workspace;
  if (!folder.empty())
    context.workspace = config::real_folder(folder);
  read_config(root, agent, result);
  if (const auto& error = reading.error())
    return Error{Errc::invalid_config, config::in_file(file, error->detail)};
  for (const auto& warning : reading.warnings())
    result.warnings.push_back(config::in_file(file, warning));
  return result;
}

} // namespace roomhost
