#pragma once

#include <roomhost/transport/files/folder.hpp>

// `rooms/.trash` in a state folder takes what is too large to delete while someone waits. Several
// processes may fill and empty it at once. All of this blocks.

namespace roomhost {

/// Deletes an entry of a folder in the state folder or, if it is large, moves it to the trash.
Result<void> discard(const Folder& state, const Folder& parent, const std::string& name);

bool has_trash(const std::filesystem::path& state_dir);

/// What cannot be deleted, or is left when `go_on` says no, stays for the next time.
void empty_trash(const std::filesystem::path& state_dir, const Folder::GoOn& go_on);

} // namespace roomhost
