#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/node/commands/options.hpp>

namespace roomhost {

/// The one room of a command, as its flags and its config describe it.
struct RoomConfig {
  Environment environment;
  /// Absolute, with its links resolved.
  std::filesystem::path workspace;
  /// Empty if there is none.
  std::filesystem::path state_dir;
  RoomSettings settings;
};

/// Reads the config, and writes its warnings to stderr.
Result<RoomConfig> load_room(const RoomOptions& options);

/// The same room with no agent and no claim, so that several can run in one folder.
Result<RoomConfig> load_tools_room(const RoomOptions& options);

/// Conversations and sign-ins are kept under the room's id, so this makes them the workspace's.
RoomId room_of(const std::filesystem::path& workspace);

/// The folder that `flag` names or, without it, `roomhost/LEAF` in the user's state folder.
Result<std::filesystem::path> state_folder(const std::string& flag, const Environment& environment,
                                           std::string_view leaf);

} // namespace roomhost
