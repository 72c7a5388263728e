#pragma once

#include <roomhost/transport/checkpoints.hpp>

namespace roomhost {

/// For `HostOptions::checkpoints`. Each room gets a store of git objects in the state folder, which
/// keeps the checkpoints of that many turns.
CheckpointsFactory git_checkpoints(std::size_t turns_kept = 1000);

/// The rooms that a crash left in a rewind or a fork. `Host::recover` finishes that at once, and
/// otherwise a room's next work does. This blocks.
std::vector<RoomId> rooms_with_unfinished_changes(const std::filesystem::path& state_dir);

} // namespace roomhost
