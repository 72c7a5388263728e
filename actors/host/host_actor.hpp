#pragma once

#include <roomhost/messages/protocol/client.hpp>
#include <roomhost/transport/world.hpp>

namespace roomhost {

struct HostSetup {
  std::shared_ptr<World> world;
  /// Zero: no limit.
  std::size_t max_live_generations = 0;
};

/// The rooms by id. It passes each message on to its room, and wakes the room's actor if it has
/// none.
msg::HostService spawn_host(caf::actor_system& system, HostSetup setup);

} // namespace roomhost
