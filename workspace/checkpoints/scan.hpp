#pragma once

#include <roomhost/messages/limits.hpp>
#include <roomhost/workspace/checkpoints/checkpoint.hpp>
#include <roomhost/workspace/checkpoints/stat_cache.hpp>

namespace roomhost::checkpoint {

inline constexpr const char* git_name = ".git";

/// Adds a workspace's files to the store, and gives all of a checkpoint but its conversation. It
/// follows no link, enters no `.git`, and obeys nothing that it finds but `.gitignore` files.
Checkpoint scan_workspace(const Folder& workspace, ObjectStore& store, StatCache& cache,
                          const Limits& limits, const std::stop_token& stop);

} // namespace roomhost::checkpoint
