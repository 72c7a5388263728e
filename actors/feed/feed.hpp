#pragma once

#include <roomhost/messages/protocol/host.hpp>
#include <roomhost/transport/world.hpp>

namespace roomhost {

struct FeedSetup {
  std::shared_ptr<World> world;
  /// The rest is for a room's feed. The host's own only takes what those relay.
  RoomId room;
  msg::HostInbox host;
  msg::Feed host_feed;
  EventId last;
  bool tool_names = true;
};

/// A stream of events: the name gate, who owns the activity, and what each observer is still owed.
msg::Feed spawn_feed(caf::actor_system& system, FeedSetup setup);

} // namespace roomhost
