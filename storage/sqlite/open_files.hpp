#pragma once

#include <roomhost/messages/error.hpp>

#include <filesystem>
#include <vector>

#include <sys/types.h>

namespace roomhost::sqlite {

/// The files of an open database. SQLite goes on writing to one that was deleted, moved or
/// replaced, where no restart will find it.
class OpenFiles {
public:
  OpenFiles() = default;
  explicit OpenFiles(const std::vector<std::filesystem::path>& paths);

  /// Whether each path still leads to the file that it led to at first. Any thread may ask.
  Result<void> in_place() const;

private:
  using Identity = std::optional<std::pair<dev_t, ino_t>>;
  static Identity identity_of(const std::filesystem::path& path);

  std::vector<std::pair<std::filesystem::path, Identity>> files_;
};

} // namespace roomhost::sqlite
