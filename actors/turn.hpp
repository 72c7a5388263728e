#pragma once

#include <roomhost/messages/protocol/children.hpp>
#include <roomhost/messages/protocol/host.hpp>
#include <roomhost/transport/world.hpp>

namespace roomhost {

struct TurnSetup {
  std::shared_ptr<World> world;
  msg::Supervisor room;
  msg::Feed feed;
  RoomId room_id;
  TurnId turn;
  Prompt prompt;
};

/// One turn, from the queue to its finalization: its deadline, its questions and its one outcome. A
/// turn that ran then stays until it is closed, to own the runs that the agent starts by itself.
msg::QueuedTurn spawn_turn(caf::actor_system& system, TurnSetup setup);

inline TurnOutcome interrupted_by_crash(TurnId turn) {
  return failed_turn(turn, {Errc::internal, "an actor died before the turn ended"});
}

/// A question's id says whose it is, so an answer can never reach a later question.
TurnId turn_of(QuestionId question);

} // namespace roomhost
