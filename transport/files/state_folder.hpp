#pragma once

#include <roomhost/messages/error.hpp>

#include <filesystem>

namespace roomhost {

/// Makes the folder, 0700, with a `format` file that says how its content is laid out. A folder in
/// a newer or unreadable format is refused with `storage_failed`, and left as it is. This blocks.
Result<void> open_state_folder(const std::filesystem::path& folder);

} // namespace roomhost
