#pragma once

#include <algorithm>
#include <filesystem>

namespace roomhost {

/// `path` with no `.`, no `..` and no slash at its end. Links are not looked at.
inline std::filesystem::path normal_path(const std::filesystem::path& path) {
  const auto normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

/// Whether `path` is `folder` or lies below it. Both are normal.
inline bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

inline bool is_below(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return path != folder && is_within(path, folder);
}

} // namespace roomhost
