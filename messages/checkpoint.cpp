#include <roomhost/messages/checkpoint.hpp>

#include <array>

namespace roomhost {

std::string_view name_of(FileStatus status) {
  constexpr auto names =
      std::to_array<std::string_view>({"added", "modified", "deleted", "renamed"});
  return names.at(static_cast<std::size_t>(status));
}

JsonObject to_json(const FileChange& change) {
  JsonObject out;
  out.add("path", change.path).add("status", name_of(change.status));
  out.add("additions", change.additions).add("deletions", change.deletions);
  if (change.binary)
    out.add("binary", true);
  if (change.status == FileStatus::renamed)
    out.add("oldPath", change.old_path);
  return out;
}

} // namespace roomhost
