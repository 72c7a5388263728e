#pragma once

#include <roomhost/messages/checkpoint.hpp>
#include <roomhost/workspace/checkpoints/checkpoint.hpp>

namespace roomhost::checkpoint {

/// The changes between two checkpoints that git would show: none of folders, and of permissions
/// only the run bit.
std::vector<Change> shown_changes(const ObjectStore& store, const Checkpoint& before,
                                  const Checkpoint& after, const std::stop_token& stop);

/// Finds the renames among such changes, counts their lines, and writes their patch.
Diff describe(const ObjectStore& store, const std::vector<Change>& changes, PatchForm form,
              const Limits& limits, const std::stop_token& stop);

} // namespace roomhost::checkpoint
