#pragma once

#include <roomhost/actors/room/room_generation.hpp>

#include <list>

namespace roomhost {

/// A room's turns, which run one at a time and in order. Each is here until it is finalized.
class TurnQueue {
public:
  explicit TurnQueue(RoomContext& room) : room_{room} {}

  bool empty() const { return turns_.empty(); }
  bool any_queued() const { return count(Stage::queued) > 0; }
  bool active() const { return count(Stage::active) > 0; }
  /// No turn is running, and none is on its way to being finalized.
  bool finalized() const { return !active() && count(Stage::ending) == 0; }
  /// The turn that began last.
  TurnId latest() const { return latest_id_; }
  void describe(RoomStatus& status) const;

  /// Whether it could take one more, with that number.
  Result<void> has_room(TurnId id) const;
  void add(TurnId id, msg::Turn& turn, Idempotency idempotency, Promise<TurnOutcome> done);
  /// Says whether a turn here has that key, and so has taken over the request.
  bool join(const msg::Turn& turn, const Idempotency& idempotency, Promise<TurnOutcome>& done);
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

  /// The room is dying. Each turn saves a failure as its outcome.
  void abandon();

  void on(msg::TurnFinalized& finalized);
  void on_crash_of(const caf::actor_addr& actor, const Error& error);
  /// Says whether it was the active turn's actor, before it was finalized.
  bool on_down(const caf::actor_addr& actor);

private:
  enum class Stage { queued, set_aside, active, ending };

  struct Waiter {
    Ticket ticket;
    Promise<TurnOutcome> done;
    caf::actor_addr observer;
  };

  struct Entry {
    TurnId id;
    Idempotency idempotency;
    /// The first one asked for it, and the rest have joined.
    std::list<Waiter> waiters;
    msg::QueuedTurn actor;
    Stage stage = Stage::queued;
  };

  std::size_t count(Stage stage) const;
  void add_waiter(Entry& entry, const msg::Turn& turn, Promise<TurnOutcome> done) const;
  void answer(Waiter& waiter, Result<TurnOutcome> result) const;
  void end(std::list<Entry>::iterator turn, const TurnOutcome& outcome);
  void remember(const Idempotency& idempotency, const TurnOutcome& outcome) const;
  void abort(Entry& turn, std::optional<Error> error = std::nullopt);

  RoomContext& room_;
  std::list<Entry> turns_;
  /// It stays after it is finalized, for as long as the agent's own runs belong to it.
  msg::QueuedTurn latest_;
  TurnId latest_id_;
};

} // namespace roomhost
