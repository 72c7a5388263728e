#include <roomhost/transport/files/trash.hpp>

#include <roomhost/messages/launch.hpp>

namespace roomhost {
namespace {

/// No room's id begins with a dot.
constexpr const char* trash_name = ".trash";
/// A few milliseconds' work, and more than an agent leaves in an ordinary generation.
constexpr std::size_t entries_deleted_in_place = 500;

} // namespace

Result<void> discard(const Folder& state, const Folder& parent, const std::string& name) {
  std::size_t entries = 0;
  auto erased = parent.erase(name, [&] { return ++entries <= entries_deleted_in_place; });
  if (entries <= entries_deleted_in_place)
    return erased;
  // The trash itself is deleted once it is empty, which may be just now.
  for (int attempt = 0; attempt < 2; ++attempt)
    if (const auto trash = state.make(std::filesystem::path{rooms_folder} / trash_name);
        trash && parent.move_into(*trash, name))
      return {};
  return parent.erase(name);
}

bool has_trash(const std::filesystem::path& state_dir) {
  std::error_code absent;
  return exists(state_dir / rooms_folder / trash_name, absent);
}

void empty_trash(const std::filesystem::path& state_dir, const Folder::GoOn& go_on) {
  const auto state = Folder::open(state_dir);
  if (const auto rooms = state ? state->find(rooms_folder) : state.error())
    static_cast<void>(rooms->erase(trash_name, go_on));
}

} // namespace roomhost
