#pragma once

#include <roomhost/actors/room/room_usage.hpp>
#include <roomhost/actors/room/turn_queue.hpp>
#include <roomhost/transport/ledger.hpp>

namespace roomhost {

namespace msg {
struct TurnNumbered {
  Result<NumberedTurn> result;
};
} // namespace msg

/// Decides, in the order they came, whether each request is refused, joins an earlier turn or
/// becomes a new one. With a ledger that keeps the rooms, a request waits here for its number.
/// It is accepted once the journal has it.
class TurnAdmission {
public:
  TurnAdmission(RoomContext& room, TurnQueue& queue, RoomJournal& journal, RoomUsage& usage)
      : room_{room}, queue_{queue}, journal_{journal}, usage_{usage} {}

  bool empty() const { return waiting_.empty(); }
  /// A refused request may be getting a number, and then needs an outcome too.
  bool owes_outcome() const { return asking_ && waiting_.front().refusal; }

  void add(msg::Turn& turn, Promise<TurnOutcome> done);
  void on(msg::TurnNumbered& numbered);
  /// Takes the requests as far as they can go for now.
  void settle();

  /// Says whether it was such a request that was left.
  bool leave(const Departure& departure);
  /// With `suspends`, one that becomes a turn even so is left to the next host, if it can be.
  void refuse_all(const Error& error, bool suspends = false);

private:
  struct Request {
    msg::Turn turn;
    Promise<TurnOutcome> done;
    Idempotency idempotency;
    /// It came too late to stop the ledger, so the turn is queued and ended at once.
    std::optional<Error> refusal;
    bool suspended = false;
    bool resumes = false;
  };

  bool knows_usage();
  Result<void> takes_turn(TurnId id);
  Request take_next();
  void decide_from_record();
  void record_next(TurnId id);
  void accept(Request request, TurnId id);
  void answer_retry(Request request, TurnOutcome outcome) const;

  RoomContext& room_;
  TurnQueue& queue_;
  RoomJournal& journal_;
  RoomUsage& usage_;
  std::list<Request> waiting_;
  /// The ledger or the journal has been asked about the first.
  bool asking_ = false;
  /// Set if it was asked only to find the key, because a new turn would be refused.
  std::optional<Error> unless_found_;
};

} // namespace roomhost
