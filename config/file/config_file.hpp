#pragma once

#include <roomhost/config/file/node_settings.hpp>
#include <roomhost/messages/spec.hpp>

namespace roomhost {

struct Config {
  RoomSettings settings;
  /// Both are absolute.
  std::optional<std::filesystem::path> workspace;
  std::optional<std::filesystem::path> workspace_root;
  NodeSettings node;
  /// One line each, naming the file and the key.
  std::vector<std::string> warnings;
};

/// A command that starts no agent leaves that section unread, so it needs no provider's key.
enum class AgentSection { read, skip };

/// Reads roomhost's own config or another MCP client's, with variables from `environment`. Fails
/// with `invalid_config`. The caller applies its flags and then runs `check_settings`.
///
/// Claude Code keeps servers for each folder, and an `envFile` may lie in the workspace. For those,
/// the workspace is `workspace`, else the file's own, else `default_workspace`.
Result<Config> load_config(const std::filesystem::path& file, const Environment& environment,
                           const std::filesystem::path& workspace = {},
                           const std::filesystem::path& default_workspace = {},
                           AgentSection agent = AgentSection::read);

} // namespace roomhost
