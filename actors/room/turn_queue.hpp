#pragma once

#include <roomhost/actors/room/room_generation.hpp>
#include <roomhost/actors/room/room_journal.hpp>

#include <list>

namespace roomhost {

/// A room's turns, which run one at a time and in order. Each is here until it is finalized, or is
/// left to another host.
class TurnQueue {
public:
  TurnQueue(RoomContext& room, RoomJournal& journal) : room_{room}, journal_{journal} {}
  ~TurnQueue();

  bool empty() const { return turns_.empty(); }
  /// One could begin, if none were active.
  bool any_queued() const;
  bool active() const { return count(Stage::active) > 0; }
  /// No turn is running, and none is on its way to being finalized.
  bool finalized() const { return !active() && count(Stage::ending) == 0; }
  /// The turn that began last.
  TurnId latest() const { return latest_id_; }
  /// The one that has begun, and is not ending. Zero if there is none.
  TurnId open() const;
  /// The next turn goes on from a part that is in the agent's conversation.
  bool needs_conversation() const;
  void describe(RoomStatus& status) const;
  /// The span of the turn that begins next. One must be queued.
  const TraceContext& next_trace() { return next().span.context(); }

  /// Whether it could take one more, with that number.
  Result<void> has_room(TurnId id) const;
  void add(TurnId id, msg::Turn& turn, Idempotency idempotency, bool resumes,
           Promise<TurnOutcome> done);
  void add(RecoveredTurn turn);
  /// Says whether a turn here has that key, and so has taken over the request.
  bool join(const msg::Turn& turn, const Idempotency& idempotency, Promise<TurnOutcome>& done);
  void begin_next(RoomGeneration& generation);
  /// Tells the turn that has the agent whether its spans may name tools.
  void update_span_naming() const;

  /// Zero: the one that has begun. Says whether there was such a turn.
  bool cancel(TurnId turn, std::optional<Error> cause = std::nullopt);
  /// Cancels the one that has begun, whose outcome then gives the reason, unless it is `suspended`.
  void retire_begun(bool suspended, std::optional<Error> reason);
  void fail_all(const Error& error);
  /// The generation closes. The active turn is interrupted if it is held, or if it resumes and
  /// there is an `interruption`. Otherwise it is cancelled.
  void stop_active(std::optional<Error> interruption, std::optional<Error> cause);
  /// Says whether it was a turn that was left.
  bool leave(const Departure& departure);

  void answer(msg::AnswerQuestion& answer, Promise<void> done);
  void list_questions(Promise<std::vector<OpenQuestion>> done);
  void steer(msg::Steer& steer, Promise<void> done);

  /// The turns that are not running now will not run. They wait for `fail_set_aside`.
  void set_aside();
  void fail_set_aside(const Error& error);
  /// Fails the queued turns that have waited too long.
  void expire(const Expiry& expiry);
  /// The queued turns are put off to the next generation for another room's sake.
  void carry_queued();
  /// Whether a turn is worth another start after this one has failed.
  bool outlasts(const Error& failure, bool agent_died) const;

  /// Those that another host could resume no longer begin, and are left to it once none is active.
  void hold(const Error& why);
  void leave_held();
  /// Set while the ledger has turns that this room has left.
  const std::optional<Error>& left() const { return left_; }
  void forget_left() { left_.reset(); }

  /// The room is dying. Gives the outcomes of the turns that die with it.
  std::vector<TurnOutcome> abandon();

  void on(msg::TurnFinalized& finalized);
  void on(const msg::TurnInterrupted& interrupted, GenerationResources* resources);
  void on_crash_of(const caf::actor_addr& actor, const Error& error);
  /// Says whether it was the active turn's actor, before it was finalized.
  bool on_down(const caf::actor_addr& actor);

private:
  /// A turn is `waiting` from an interruption until it has no open approval.
  enum class Stage { queued, waiting, set_aside, active, ending };

  struct Waiter {
    Ticket ticket;
    Promise<TurnOutcome> done;
    caf::actor_addr observer;
    /// It asked for the turn, and did not join it.
    bool owns;
  };

  struct Entry {
    TurnId id;
    Idempotency idempotency;
    bool resumes = false;
    msg::QueuedTurn actor;
    Time came;
    std::list<Waiter> waiters;
    Stage stage = Stage::queued;
    bool begun = false;
    bool in_conversation = false;
    /// It has been interrupted or put off, or comes from an earlier host.
    bool carried = false;
    bool aborted = false;
    /// Why it is to be left to another host.
    std::optional<Error> held;
    /// The host is stopping, and has no journal to leave the turn in.
    std::optional<Error> cannot_resume;
    /// It is here, so that it ends with the outcome whatever becomes of the turn's actor.
    OpenSpan span;
  };
  using Entries = std::list<Entry>;

  std::size_t count(Stage stage) const;
  /// Zero: the one that has begun.
  Entries::iterator find(TurnId turn);
  Entry& next();
  Entry& enqueue(TurnId id, Idempotency idempotency, Prompt prompt, bool resumes,
                 TurnProgress progress);
  void add_waiter(Entry& entry, const msg::Turn& turn, Promise<TurnOutcome> done, bool owns) const;
  void answer(Waiter& waiter, Result<TurnOutcome> result) const;
  void end(Entries::iterator turn, const Result<TurnOutcome>& outcome);
  void remember(const Idempotency& idempotency, const TurnOutcome& outcome) const;
  void abort(Entry& turn, std::optional<Error> error = std::nullopt,
             std::optional<Error> reason = std::nullopt);

  RoomContext& room_;
  RoomJournal& journal_;
  Entries turns_;
  /// It stays after it is finalized, for as long as the agent's own runs belong to it.
  msg::QueuedTurn latest_;
  TurnId latest_id_;
  std::optional<Error> left_;
};

/// Whether a turn that is accepted now outlives its agent.
inline bool resumes_turns(const RoomSettings& settings) {
  return settings.agent && settings.agent->recovery == Recovery::resume;
}

} // namespace roomhost
