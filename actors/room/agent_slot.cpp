#include <roomhost/actors/room/agent_slot.hpp>

namespace roomhost {

/// Leaves the slot once its last holder has let go, on whichever thread that is.
struct AgentSlot::Hold {
  caf::actor_addr host;
  msg::LeaveAgentSlot leave;

  ~Hold() {
    if (const auto alive = caf::actor_cast<caf::actor>(host))
      caf::anon_send(alive, leave);
  }
};

AgentSlot::AgentSlot(RoomContext& room, StartId start) : room_{room}, start_{start} {
  const auto hold = std::make_shared<Hold>();
  hold->host = room_.host.address();
  hold->leave = {room_.actor.self().address(), start_};
  hold_ = hold;
  if (!room_.agent_wanted_since)
    room_.agent_wanted_since = room_.actor.now();
  room_.actor.tell(room_.host, msg::NeedAgentSlot{start_, *room_.agent_wanted_since});
}

void AgentSlot::on_full(std::size_t limit) {
  limit_ = limit;
  room_.report(event::RoomChanged{RoomState::starting, std::nullopt, true});
}

void AgentSlot::on_granted() {
  if (awaited())
    room_.report(event::RoomChanged{RoomState::starting, std::nullopt, false});
  held_ = true;
  turn_granted_ = use_ == AgentUse::between_turns;
}

void AgentSlot::keep_for(const msg::Agent& agent) const {
  agent->attach_functor([hold = hold_] {});
}

void AgentSlot::report(AgentUse use) {
  if (held_ && std::exchange(use_, use) != use)
    room_.actor.tell(room_.host, msg::AgentUseChanged{start_, use});
}

} // namespace roomhost
