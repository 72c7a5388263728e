#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/turn.hpp>

#include <memory>

namespace roomhost {

class Lease;

/// What running rooms write down. Any thread may call it, no call blocks, and a handler may run on
/// any thread.
class Ledger {
public:
  virtual ~Ledger() = default;

  /// Records that the room has a new generation, and yields its number, which is above `last`.
  virtual void next_generation(RoomId room, Generation last, Handler<Generation> done) = 0;

  virtual void save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) = 0;

  /// Set when several machines share the ledger.
  virtual std::shared_ptr<Lease> lease() const { return nullptr; }
};

struct StoredTurn {
  TurnId turn;
  /// As `to_json` spells it. Absent until the turn has ended.
  Json outcome;
  Idempotency idempotency;
};

struct NumberedTurn {
  StoredTurn stored;
  /// The key already had this turn.
  bool joined = false;
};

inline Error reused_idempotency_key() {
  return {Errc::invalid_request, "that Idempotency-Key came with a different request"};
}

/// What a turn reads as when the ledger has its number, but will never have its outcome.
inline TurnOutcome unsaved_turn(TurnId turn) {
  auto outcome = failed_turn(
      turn, {Errc::storage_failed, "the turn ended, but its outcome could not be saved"});
  outcome.stored = false;
  return outcome;
}

/// A ledger that keeps the rooms too. It numbers their turns, and remembers idempotency keys. The
/// calls about one room take effect, and complete, in order.
class RoomLedger : public Ledger {
public:
  /// The turn that has the key, or `not_found`. A key that came with another request is
  /// `invalid_request`.
  virtual void find_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) = 0;

  /// The same, but if there is none it adds a turn with the room's next number. Until `save_turn`,
  /// a crash makes that turn a failed one.
  virtual void number_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) = 0;

  /// Its `upstream` is not kept.
  virtual void replace_last_error(RoomId room, std::optional<Error> error, Handler<void> done) = 0;

  /// Erases the room with its turns.
  virtual void delete_room(RoomId room, Handler<void> done) = 0;
};

} // namespace roomhost
