#pragma once

#include <roomhost/messages/launch.hpp>

namespace roomhost {

/// The blocking halves of `World::write_overlay` and `World::erase`.
Result<void> write_overlay_files(const std::filesystem::path& state_dir, const Overlay& overlay);
Result<void> erase_paths(const std::filesystem::path& state_dir,
                         const std::vector<std::filesystem::path>& paths);

} // namespace roomhost
