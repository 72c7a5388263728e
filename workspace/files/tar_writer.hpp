#pragma once

#include <roomhost/workspace/entries.hpp>
#include <roomhost/workspace/files/workspace_files.hpp>

namespace roomhost {

inline constexpr std::size_t transfer_piece_bytes = 256 * kib;

/// What is in the folder, as a tar archive that is made while it is read.
ByteSource tar_of(Folder folder);

} // namespace roomhost
