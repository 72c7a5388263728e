#pragma once

#include <roomhost/actors/room/room_generation.hpp>

#include <list>

namespace roomhost {

/// A room's turns, which run one at a time and in order. Each is here until it is finalized.
class TurnQueue {
public:
  explicit TurnQueue(RoomContext& room) : room_{room} {}
  ~TurnQueue();

  bool empty() const { return turns_.empty(); }
  bool any_queued() const { return count(Stage::queued) > 0; }
  bool active() const { return count(Stage::active) > 0; }
  /// No turn is running, and none is on its way to being finalized.
  bool finalized() const { return !active() && count(Stage::ending) == 0; }
  /// The turn that began last.
  TurnId latest() const { return latest_id_; }

  /// Queues the turn, or answers with the reason why not.
  void add(msg::Turn& turn, Promise<TurnOutcome> done);
  void begin_next(RoomGeneration& generation);

  /// Zero: the active one. Says whether there was such a turn.
  bool cancel(TurnId turn, std::optional<Error> cause = std::nullopt);
  /// Cancels the active one, whose outcome then gives the reason.
  void cancel_for(const Error& reason);
  /// Says whether it was a turn that was left.
  bool leave(const Departure& departure);
  void answer(msg::AnswerQuestion& answer, Promise<void> done);

  /// The turns that are queued now will not run. They wait for `fail_set_aside`.
  void set_aside();
  void fail_set_aside(const Error& error);

  void on(msg::TurnFinalized& finalized);
  /// Says whether the active turn's actor has crashed.
  bool on_down(const caf::actor_addr& actor);

private:
  enum class Stage { queued, set_aside, active, ending };

  struct Entry {
    TurnId id;
    Ticket ticket;
    Promise<TurnOutcome> done;
    msg::QueuedTurn actor;
    Stage stage = Stage::queued;
  };

  std::size_t count(Stage stage) const;
  void abort(Entry& turn, std::optional<Error> error = std::nullopt);

  RoomContext& room_;
  std::list<Entry> turns_;
  /// It stays after it is finalized, for as long as the agent's own runs belong to it.
  msg::QueuedTurn latest_;
  TurnId latest_id_;
};

} // namespace roomhost
