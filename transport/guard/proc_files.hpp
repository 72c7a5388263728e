#pragma once

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/guard/program.hpp>

#include <memory>

#include <dirent.h>
#include <fcntl.h>

// Reading `/proc`. What is gone, or may not be read, is empty.

namespace roomhost::guard {

inline std::string proc_folder(pid_t process) {
  return "/proc/" + std::to_string(process) + '/';
}

inline std::string read_whole(const std::string& path) {
  const Descriptor file{open(path.c_str(), O_RDONLY)};
  return read_to_end(file.get());
}

/// Gives `action` the path of each entry, while it yields true. `folder` ends with a slash.
template <class Action>
void for_each_entry(const std::string& folder, Action action) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing{opendir(folder.c_str()), closedir};
  while (const auto* entry = listing ? readdir(listing.get()) : nullptr)
    if (entry->d_name[0] != '.' && !action(folder + entry->d_name))
      return;
}

} // namespace roomhost::guard
