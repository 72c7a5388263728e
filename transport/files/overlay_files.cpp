#include <roomhost/transport/files/overlay_files.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/transport/files/folder.hpp>
#include <roomhost/transport/files/paths.hpp>
#include <roomhost/transport/files/state_folder.hpp>
#include <roomhost/transport/files/trash.hpp>

namespace roomhost {
namespace {

/// Links above `root` are followed, and none below it.
Result<void> erase_below(const std::filesystem::path& root, const std::filesystem::path& path,
                         bool in_state) {
  if (!is_below(path, root))
    return storage_error("delete", path, EINVAL);
  const auto top = Folder::open(root);
  if (!top)
    return top.error();
  const auto parent = top->find(path.parent_path().lexically_relative(root));
  if (parent)
    return in_state ? discard(*top, *parent, path.filename()) : parent->erase(path.filename());
  return parent.error().code == Errc::not_found ? Result<void>{} : parent.error();
}

Result<void> erase_path(const std::filesystem::path& state, const std::filesystem::path& path) {
  if (!state.is_absolute() || !is_below(path, state))
    return erase_below("/", path, false);
  if (access(state.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))
    return {};
  if (auto known = open_state_folder(state); !known)
    return known;
  return erase_below(state, path, true);
}

Result<Folder> make_in_state(const std::filesystem::path& state,
                             const std::filesystem::path& folder) {
  if (!is_within(folder, state))
    return Error{Errc::storage_failed, printable(folder.native()) + " is not in the state folder"};
  const auto top = Folder::open(state);
  return top ? top->make(folder.lexically_relative(state)) : top.error();
}

} // namespace

Result<void> write_overlay_files(const std::filesystem::path& state_dir, const Overlay& overlay) {
  const auto state = normal_path(state_dir);
  if (auto opened = open_state_folder(state); !opened)
    return opened;
  if (auto swept = erase_paths(state, overlay.transient); !swept)
    return swept;
  for (const auto& folder : overlay.folders)
    if (const auto made = make_in_state(state, normal_path(folder)); !made)
      return made.error();
  for (const auto& file : overlay.files) {
    const auto path = normal_path(file.path);
    const auto parent = make_in_state(state, path.parent_path());
    if (!parent)
      return parent.error();
    if (auto written = parent->write(path.filename(), file.content); !written)
      return written;
  }
  return {};
}

Result<void> erase_paths(const std::filesystem::path& state_dir,
                         const std::vector<std::filesystem::path>& paths) {
  std::vector<std::string> failures;
  bool retryable = true;
  for (const auto& path : paths) {
    if (const auto erased = erase_path(normal_path(state_dir), normal_path(path)); !erased) {
      failures.push_back(erased.error().detail);
      retryable = retryable && erased.error().retryable;
    }
  }
  if (failures.empty())
    return {};
  return Error{Errc::storage_failed, join(failures, "; "), retryable};
}

std::vector<std::filesystem::path> room_folders_in(const std::filesystem::path& state_dir) {
  std::vector<std::filesystem::path> rooms;
  std::error_code unreadable;
  for (std::filesystem::directory_iterator room{state_dir / rooms_folder, unreadable}, end;
       room != end; room.increment(unreadable))
    if (RoomId{room->path().filename()}.valid())
      rooms.push_back(room->path());
  return rooms;
}

std::vector<std::filesystem::path> overlay_paths_in(const std::filesystem::path& room_folder) {
  std::vector<std::filesystem::path> paths;
  for (const auto& kind : agent_kinds())
    for (auto& path : kind.overlay_paths(room_folder))
      if (std::error_code absent; exists(symlink_status(path, absent)))
        paths.push_back(std::move(path));
  return paths;
}

} // namespace roomhost
