#pragma once

#include <roomhost/transport/files/folder.hpp>

// Fills an empty workspace whole or not at all. The files are made in a folder inside it, and then
// moved up. All of this blocks.

namespace roomhost {

inline constexpr const char* staging_name = ".roomhost-staging";

/// Deals with what a crash left of an earlier filling. If the workspace is then empty, it makes the
/// staging folder and says yes.
Result<bool> begin_staging(const Folder& workspace);
Result<void> publish_staging(const Folder& workspace);
Result<void> discard_staging(const Folder& workspace);
/// Leaves the workspace as empty as it was before.
Result<void> discard_published(const Folder& workspace);

} // namespace roomhost
