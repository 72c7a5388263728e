#include <roomhost/node/service/folders.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/checkpoints.hpp>
#include <roomhost/transport/files/overlay_files.hpp>
#include <roomhost/transport/files/paths.hpp>
#include <roomhost/transport/oauth/folders.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

using std::filesystem::path;

/// With no link in it. `weakly_canonical` alone would miss a link after `missing/..`, and one whose
/// target is yet to be made.
Result<path> destination_of(const path& given) {
  path reached;
  std::error_code failure;
  for (const auto& name : given) {
    reached = normal_path(reached / name);
    if (std::error_code absent; is_symlink(reached, absent))
      reached = canonical(reached, failure);
    if (failure)
      return Error{Errc::invalid_config, fmt::format("a link in {} cannot be followed: {}",
                                                     printable(given.native()), failure.message())};
  }
  return reached;
}

} // namespace

void WorkspaceRules::set_root(std::optional<path> root) {
  const std::lock_guard lock{mutex_};
  root_ = std::move(root);
}

Result<void> WorkspaceRules::admit(const path& workspace) const {
  const auto refusal = [&](std::string_view why) {
    return Error{Errc::invalid_config,
                 fmt::format("the workspace {} {}", printable(workspace.native()), why)};
  };
  const auto real = destination_of(workspace);
  if (!real)
    return real.error();
  for (const auto& state_dir : state_dirs_) {
    const auto state = destination_of(state_dir);
    if (!state)
      return state.error();
    if (is_within(*state, *real) || is_within(*real, *state / rooms_folder))
      return refusal("overlaps the node's state folder, which holds every room's secrets");
  }
  std::unique_lock lock{mutex_};
  const auto configured = root_;
  lock.unlock();
  if (!configured)
    return {};
  const auto root = destination_of(*configured);
  if (!root)
    return root.error();
  if (!is_below(*real, *root))
    return refusal(fmt::format("is not inside workspaceRoot ({})", printable(root->native())));
  return {};
}

path room_folder(const path& state_dir, const RoomId& room) {
  return state_dir / rooms_folder / room.value;
}

Result<void> erase_room_folder(const path& state_dir, const RoomId& room) {
  return erase_paths(state_dir, {checkpoint_folder(state_dir, room), room_folder(state_dir, room),
                                 sign_in_folder(state_dir / rooms_folder, room)});
}

std::vector<Error> sweep_overlays(const path& state_dir,
                                  const std::function<bool(const RoomId&)>& ours) {
  std::vector<Error> failures;
  for (const auto& room : room_folders_in(state_dir))
    if (ours(RoomId{room.filename()}))
      if (auto erased = erase_paths(state_dir, overlay_paths_in(room)); !erased)
        failures.push_back(erased.error());
  return failures;
}

} // namespace roomhost::serve
