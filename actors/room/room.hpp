#pragma once

#include <roomhost/actors/host_listener.hpp>
#include <roomhost/messages/protocol/host.hpp>
#include <roomhost/transport/world.hpp>

namespace roomhost {

struct RoomSetup {
  RoomId id;
  RoomRecord record;
  std::shared_ptr<World> world;
  msg::HostInbox host;
  /// The room ends it when it ends itself.
  msg::Feed feed;
  bool needs_live_slot = false;
  bool needs_start_slot = false;
  bool needs_agent_slot = false;
  std::shared_ptr<HostListener> listener;
};

/// A room as its host sees it.
using RoomHandle =
    AcceptsAll<msg::RoomService, Accepts<msg::LiveSlotDecided, msg::Evict, msg::StartSlotGranted,
                                         msg::AgentSlotsFull, msg::AgentSlotGranted, msg::GiveWay>>;

/// The supervisor of one room. It admits work, changes state and orders closes.
RoomHandle spawn_room(caf::actor_system& system, RoomSetup setup);

/// The status of a room with no generation.
RoomStatus recorded_status(const RoomId& id, const RoomRecord& record);

} // namespace roomhost
