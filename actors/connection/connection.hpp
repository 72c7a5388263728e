#pragma once

#include <roomhost/actors/resource_owner.hpp>

namespace roomhost {

/// One server of the snapshot, for one generation: its handshake, listing, calls and restarts.
/// `remembered` is the era that a server of that name last spoke in this room.
msg::Connection spawn_connection(caf::actor_system& system, ChildContext context,
                                 std::shared_ptr<const Snapshot> snapshot, std::size_t server,
                                 std::optional<Era> remembered);

} // namespace roomhost
