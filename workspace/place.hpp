#pragma once

#include <roomhost/workspace/entries.hpp>

namespace roomhost {

/// Where a path in a workspace leads.
struct Place {
  /// The last folder on the way that exists.
  Folder folder;
  /// The folders below it that do not.
  std::vector<std::string> missing;
  /// `.` if the path ends at `folder` itself.
  std::string name;

  /// Nothing if there is no such entry.
  std::optional<FileStat> status() const {
    return missing.empty() ? stat_of(folder, name) : std::nullopt;
  }
  /// Makes the missing folders, so that `folder` is the entry's own.
  void make_folders();
};

enum class LastLink { keep, follow };

/// The names in a path that a client gave. `..` is `invalid_request`, as is what no path can hold.
std::vector<std::string> names_in(std::string_view path);

/// Follows links by itself, one folder at a time, so that no race can lead it out of `root`, whose
/// path has no link in it. One that leads out is `forbidden`.
Place locate(const Folder& root, std::vector<std::string> names, LastLink last_link);

} // namespace roomhost
