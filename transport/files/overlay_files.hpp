#pragma once

#include <roomhost/messages/launch.hpp>

namespace roomhost {

/// The blocking halves of `World::write_overlay` and `World::erase`. What is large goes to the
/// trash, which a host empties.
Result<void> write_overlay_files(const std::filesystem::path& state_dir, const Overlay& overlay);
Result<void> erase_paths(const std::filesystem::path& state_dir,
                         const std::vector<std::filesystem::path>& paths);

std::vector<std::filesystem::path> room_folders_in(const std::filesystem::path& state_dir);
/// What that room has of an overlay now.
std::vector<std::filesystem::path> overlay_paths_in(const std::filesystem::path& room_folder);

} // namespace roomhost
