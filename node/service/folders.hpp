#pragma once

#include <roomhost/messages/spec.hpp>

#include <mutex>

// What the node decides about folders. All of it blocks.

namespace roomhost::serve {

/// Which folders a room may have as its workspace. Any thread may use it.
class WorkspaceRules {
public:
  /// `state_dirs` are the folders that hold the node's secrets or its rooms'.
  explicit WorkspaceRules(std::vector<std::filesystem::path> state_dirs)
      : state_dirs_{std::move(state_dirs)} {}

  void set_root(std::optional<std::filesystem::path> root);

  /// Judges where the path leads now, whether or not its last folders exist. Fails with
  /// `invalid_config`.
  Result<void> admit(const std::filesystem::path& workspace) const;

private:
  std::vector<std::filesystem::path> state_dirs_;
  mutable std::mutex mutex_;
  std::optional<std::filesystem::path> root_;
};

std::filesystem::path room_folder(const std::filesystem::path& state_dir, const RoomId& room);

/// Erases whatever an earlier room with this id left.
Result<void> erase_room_folder(const std::filesystem::path& state_dir, const RoomId& room);

/// Deletes the overlays that a crash left to those rooms that are `ours`, and returns the failures.
/// Any other folder may belong to a `roomhost run` that is going on.
std::vector<Error> sweep_overlays(const std::filesystem::path& state_dir,
                                  const std::function<bool(const RoomId&)>& ours);

} // namespace roomhost::serve
