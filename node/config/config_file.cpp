#include <roomhost/node/config/config_file.hpp>

#include <roomhost/messages/config/server_list.hpp>
#include <roomhost/messages/config/settings.hpp>
#include <roomhost/messages/config/values.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/config/node_section.hpp>
#include <roomhost/node/config/root_keys.hpp>
#include <roomhost/node/config/toml.hpp>

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstdio>

namespace roomhost {
namespace {

/// Stops just past the limit, since a pipe or a device need never end.
Result<std::string> read_document_file(const std::filesystem::path& path) {
  const auto unreadable = [] {
    return Error{Errc::invalid_config, "cannot be read: " + std::generic_category().message(errno)};
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rbe"),
                                                             std::fclose};
  if (!file)
    return unreadable();
  std::string bytes;
  std::array<char, 16 * kib> block{};
  while (bytes.size() <= config::max_document_bytes && !std::feof(file.get())) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()))
      return unreadable();
  }
  return bytes;
}

bool path_exists(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

/// A folder that cannot be looked into keeps its spelling, and fails when it is used.
std::filesystem::path real_folder(const std::filesystem::path& folder) {
  std::error_code error;
  const auto absolute = std::filesystem::absolute(folder / ".", error);
  const auto real = std::filesystem::weakly_canonical(absolute, error);
  const auto path = error ? absolute.lexically_normal() : real;
  return path.has_filename() ? path : path.parent_path();
}

Result<Json> load_document(const std::filesystem::path& file) {
  const auto bytes = read_document_file(file);
  if (!bytes)
    return bytes.error();
  if (to_lower(file.extension().native()) == ".toml")
    return config::parse_toml(*bytes);
  auto document = config::parse_document(*bytes);
  if (!document && bytes->find("[mcp_servers") != std::string::npos)
    document.error().detail += " (a file is read as TOML only if its name ends in .toml)";
  return document;
}

void refuse_serverless(const config::Section& root) {
  const auto looked_for = fmt::format("no MCP servers found; looked for the root keys {}",
                                      fmt::join(config::server_list_keys, ", "));
  root.fail(root["projects"] ? looked_for + ", and under projects for the workspace's folder"
                             : looked_for);
}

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
    refuse_serverless(root);
  if (result.settings.resolver && !result.settings.servers.empty())
    root["resolver"].warn("gives every server, so those listed in this file are not used");
}

} // namespace

Result<Config> load_config(const std::filesystem::path& file, const Environment& environment,
                           const std::filesystem::path& workspace,
                           const std::filesystem::path& default_workspace, AgentSection agent) {
  const auto in_file = [&](const std::string& detail) {
    return fmt::format("{}: {}", printable(file.native()), detail);
  };
  const auto document = load_document(file);
  if (!document)
    return Error{Errc::invalid_config, in_file(document.error().detail)};

  config::FileContext context{.file = real_folder(file.parent_path()) / file.filename(),
                              .environment = environment,
                              .read = read_document_file,
                              .exists = path_exists};
  config::Reading reading{context};
  const config::Section root{config::Field{reading, *document}};
  Config result{.workspace = read_folder(root["workspace"])};
  const auto folder = workspace.empty() ? result.workspace.value_or(default_workspace) : workspace;
  if (!folder.empty())
    context.workspace = real_folder(folder);
  read_config(root, agent, result);
  if (const auto& error = reading.error())
    return Error{Errc::invalid_config, in_file(error->detail)};
  for (const auto& warning : reading.warnings())
    result.warnings.push_back(in_file(warning));
  return result;
}

} // namespace roomhost
