#pragma once

#include <roomhost/workspace/checkpoints/tree.hpp>
#include <roomhost/workspace/entries.hpp>

// Makes changes, in the order that `compare` gives them, in a workspace. No link is followed.

namespace roomhost::checkpoint {

/// Fails with `conflict` if they would overwrite something that they do not know of.
void check_nothing_is_lost(const Folder& workspace, const ObjectStore& store,
                           const std::vector<Change>& changes);

/// It can be run again after any part of it. `go_on` throws if it must not.
void apply_changes(const Folder& workspace, const ObjectStore& store,
                   const std::vector<Change>& changes, const std::function<void()>& go_on);

/// The same, quicker, for additions to an empty folder that nobody else uses yet.
void fill_folder(const Folder& folder, const ObjectStore& store, const std::vector<Change>& changes,
                 const std::stop_token& stop);

} // namespace roomhost::checkpoint
