#pragma once

#include <roomhost/actors/room/context.hpp>

namespace roomhost {

/// One generation's request for, and then its hold on, one of the host's slots for live agents.
class AgentSlot {
public:
  AgentSlot(RoomContext& room, StartId start);

  bool held() const { return held_; }
  /// The host has said that none is free.
  bool awaited() const { return !held_ && limit_ > 0; }
  /// The host's limit, once it is `awaited`.
  std::size_t limit() const { return limit_; }

  void on_full(std::size_t limit);
  void on_granted();

  /// The slot is not free before that actor has ended, even if the room dies first.
  void keep_for(const msg::Agent& agent) const;
  void report(AgentUse use);
  /// A grant is good for one turn. The room asks for the next by reporting `between_turns`.
  bool take_turn() { return std::exchange(turn_granted_, false); }

private:
  struct Hold;

  RoomContext& room_;
  StartId start_;
  std::shared_ptr<const Hold> hold_;
  std::size_t limit_ = 0;
  bool held_ = false;
  bool turn_granted_ = false;
  AgentUse use_ = AgentUse::busy;
};

} // namespace roomhost
