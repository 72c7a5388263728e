#pragma once

#include <roomhost/messages/protocol/client.hpp>
#include <roomhost/transport/world.hpp>

namespace roomhost {

class HostListener;

struct HostSetup {
  std::shared_ptr<World> world;
  /// Zero: no limit.
  std::size_t max_live_generations = 0;
  /// Zero: no limit.
  std::size_t max_starting_agents = 0;
  /// When set, is called as a shutdown begins.
  std::function<void()> on_shutdown;
  std::shared_ptr<HostListener> listener;
  /// Zero: no limit.
  std::size_t max_live_agents = 0;
};

inline Error shutting_down() {
  return {Errc::unavailable, "the host is shutting down", true};
}

/// The rooms by id. It passes each message on to its room, and wakes the room's actor if it has
/// none.
msg::HostService spawn_host(caf::actor_system& system, HostSetup setup);

} // namespace roomhost
