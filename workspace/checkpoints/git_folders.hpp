#pragma once

#include <roomhost/messages/limits.hpp>
#include <roomhost/workspace/checkpoints/tree.hpp>
#include <roomhost/workspace/entries.hpp>

namespace roomhost::checkpoint {

/// Copies each `.git` that the parent has in its top folder, or in a folder that `changes` made in
/// the fork. It reads nothing outside the parent. Fails with `unsupported` if a copy would lead git
/// out of the fork.
void copy_git_folders(const Folder& parent, const Folder& fork, const std::vector<Change>& changes,
                      const Limits& limits, const std::stop_token& stop);

} // namespace roomhost::checkpoint
