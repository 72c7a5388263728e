#include <roomhost/storage/sqlite/open_files.hpp>

#include <fmt/core.h>

#include <sys/stat.h>

namespace roomhost::sqlite {

OpenFiles::OpenFiles(const std::vector<std::filesystem::path>& paths) {
  for (const auto& path : paths)
    files_.emplace_back(path, identity_of(path));
}

OpenFiles::Identity OpenFiles::identity_of(const std::filesystem::path& path) {
  struct stat found {};
  if (::stat(path.c_str(), &found) != 0)
    return std::nullopt;
  return std::pair{found.st_dev, found.st_ino};
}

/// It names no folder, since anyone may ask whether the node is ready.
Result<void> OpenFiles::in_place() const {
  for (const auto& [path, identity] : files_)
    if (identity_of(path) != identity)
      return Error{Errc::storage_failed,
                   fmt::format("{} in the state folder was deleted, moved or replaced, so nothing "
                               "can be stored; move it back, or restart the node",
                               path.filename().string())};
  return {};
}

} // namespace roomhost::sqlite
