#pragma once

#include <roomhost/actors/journal/journal.hpp>
#include <roomhost/messages/protocol/children.hpp>

namespace roomhost {

struct TurnSetup {
  std::shared_ptr<World> world;
  msg::Supervisor room;
  msg::Feed feed;
  msg::Journal journal;
  RoomId room_id;
  TurnId turn;
  Prompt prompt;
  /// Whether it goes on when it loses its agent.
  bool resumes = false;
  /// The room's last.
  Generation generation;
  /// As an earlier host left it.
  TurnProgress progress;
};

/// One turn, from the queue to its finalization: its deadline, its questions, its calls and its one
/// outcome. A turn that ran then stays until it is closed, to own the runs that the agent starts by
/// itself.
msg::QueuedTurn spawn_turn(caf::actor_system& system, TurnSetup setup);

inline TurnOutcome interrupted_by_crash(TurnId turn) {
  return failed_turn(turn, {Errc::internal, "an actor died before the turn ended"});
}

inline Error not_running() {
  return {Errc::not_running, "that turn is not running"};
}

inline Error no_such_question() {
  return {Errc::not_found, "no such question is open"};
}

/// A question's id says whose it is, so an answer can never reach a later question.
TurnId turn_of(QuestionId question);

} // namespace roomhost
