#pragma once

#include <roomhost/messages/journal.hpp>
#include <roomhost/messages/spec.hpp>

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

/// A turn as it was asked for.
struct NewTurn {
  Idempotency idempotency;
  /// It has its images only if it `resumes`.
  Prompt prompt;
  /// An object, or absent.
  Json metadata;
  WallTime queued_at;
  /// Whether it was accepted under `Recovery::resume`.
  bool resumes = false;
};

struct StoredTurn {
  TurnId turn;
  /// As `to_json` spells it. Absent until the turn has ended.
  Json outcome;
  Idempotency idempotency;
  /// An object with those of `prompt`, `metadata`, `queuedAt`, `startedAt` and `endedAt` that are
  /// known. Absent where there is no journal. Rooms do not read it.
  Json details;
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

/// What a turn reads as when its host went away.
inline TurnOutcome interrupted_turn(TurnId turn) {
  return failed_turn(turn, {Errc::unavailable, "the node stopped before the turn ended"});
}

/// What the room needs to finish a turn after a crash. It is the room's own, and is never shown.
struct TurnState {
  TurnId turn;
  /// Absent: nothing is left to finish.
  Json state;
};

struct JournalWrite {
  /// In order, with no gap after the last one that is stored.
  std::vector<JournalEntry> entries;
  /// Each replaces that turn's last.
  std::vector<TurnState> states;
  /// The room's, as they are now.
  Labels labels;
};

/// A turn is open from `number_turn`, or from any write that gives it a state, until a write gives
/// it an absent one.
struct OpenTurn {
  StoredTurn stored;
  /// Its prompt and metadata are needed only while it has no outcome.
  NewTurn request;
  /// Absent if it has had none.
  Json state;
};

struct JournalHead {
  Seq last;
  /// Oldest first.
  std::vector<OpenTurn> open;
};

/// Keeps journals. Its calls are in one order with those of the `RoomLedger` that it belongs to. A
/// room has at most one `append` under way.
class JournalLedger {
public:
  virtual ~JournalLedger() = default;

  /// Comes before a room's first write, each time that the room begins to write.
  virtual void open_journal(RoomId room, Handler<JournalHead> done) = 0;

  /// Stores all of it or none. After a failure the room sends it again, perhaps with more, so an
  /// entry whose `seq` is already stored is skipped. A `turn.ended` gives its turn that outcome, if
  /// `save_turn` has not given it one.
  virtual void append(RoomId room, JournalWrite write, Handler<void> done) = 0;

  virtual void read_journal(RoomId room, JournalQuery query, Handler<JournalPage> done) = 0;

  /// Erases every entry, and the prompts of the turns that have ended. `seq` goes on.
  virtual void erase_journal(RoomId room, Handler<void> done) = 0;
};

/// Names one request to a model among those of its room.
struct UsageId {
  Generation generation;
  std::uint64_t request = 0;

  auto operator<=>(const UsageId&) const = default;
};

/// What one request to a model has used.
struct UsageRecord {
  UsageId id;
  /// These three are the same in each record of one request.
  WallTime time;
  std::string model;
  Labels labels;
  Usage usage;
};

/// Adds up what rooms' models use. Its calls are in one order with those of the `RoomLedger` that
/// it belongs to.
class UsageLedger {
public:
  virtual ~UsageLedger() = default;

  /// Stands in place of an earlier record with that id, so it may be sent again. Only a record that
  /// is `estimated` is ever followed by a different one, which may have no tokens at all.
  virtual void record_usage(RoomId room, UsageRecord record, Handler<void> done) = 0;

  /// The sum of the room's records since it was made. Erasing its journal changes nothing.
  virtual void read_usage(RoomId room, Handler<Usage> done) = 0;
};

/// A ledger that keeps the rooms too. It numbers their turns, and remembers idempotency keys. The
/// calls about one room take effect, and complete, in order.
class RoomLedger : public Ledger {
public:
  /// The turn that has the key, or `not_found`. A key that came with another request is
  /// `invalid_request`.
  virtual void find_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) = 0;

  /// The same, but if there is none it adds a turn with the room's next number. With no journal it
  /// needs only the idempotency, and a crash before `save_turn` makes the turn a failed one.
  virtual void number_turn(RoomId room, NewTurn turn, Handler<NumberedTurn> done) = 0;

  /// Its `upstream` is not kept.
  virtual void replace_last_error(RoomId room, std::optional<Error> error, Handler<void> done) = 0;

  /// Erases the room with its turns and its journal.
  virtual void delete_room(RoomId room, Handler<void> done) = 0;

  /// Null if it keeps none. Entries then reach only those who follow at the time, and no turn
  /// outlives the host.
  virtual JournalLedger* journal() { return nullptr; }

  /// Null if it keeps none. A room's budget then counts from when its host was made.
  virtual UsageLedger* usage() { return nullptr; }
};

} // namespace roomhost
