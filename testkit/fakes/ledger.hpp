#pragma once

#include <roomhost/testkit/fakes/room_actions.hpp>
#include <roomhost/transport/ledger.hpp>

namespace roomhost::testkit {

/// Keeps rooms as a node's store does. Each call is an action, which is added once the room's
/// earlier ones are done.
class FakeLedger final : public RoomLedger, JournalLedger, UsageLedger {
public:
  struct Room {
    std::vector<StoredTurn> turns;
    std::optional<Error> last_error;
    /// The rest is filled only if it keeps journals.
    std::vector<JournalEntry> entries;
    Seq last;
    std::map<TurnId, OpenTurn> open;
    /// Filled only if it keeps usage.
    std::map<UsageId, UsageRecord> usage;

    Usage total() const;
  };
  using Rooms = std::map<RoomId, Room>;

  explicit FakeLedger(Actions& actions) : actions_{actions} {}
  /// It keeps journals too, and begins with what another had.
  FakeLedger(Actions& actions, Rooms kept)
      : actions_{actions}, rooms_{std::move(kept)}, journals_{true} {}

  const Rooms& rooms() const { return rooms_; }

  void next_generation(RoomId /*room*/, Generation last, Handler<Generation> done) override {
    done(++last);
  }
  void save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) override;
  void find_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) override;
  void number_turn(RoomId room, NewTurn turn, Handler<NumberedTurn> done) override;
  void replace_last_error(RoomId room, std::optional<Error> error, Handler<void> done) override;
  void delete_room(RoomId room, Handler<void> done) override;
  JournalLedger* journal() override { return journals_ ? this : nullptr; }
  UsageLedger* usage() override { return usage_ ? this : nullptr; }
  void keep_usage() { usage_ = true; }

private:
  void open_journal(RoomId room, Handler<JournalHead> done) override;
  void append(RoomId room, JournalWrite write, Handler<void> done) override;
  void read_journal(RoomId room, JournalQuery query, Handler<JournalPage> done) override;
  void erase_journal(RoomId room, Handler<void> done) override;
  void record_usage(RoomId room, UsageRecord record, Handler<void> done) override;
  void read_usage(RoomId room, Handler<Usage> done) override;

  Result<NumberedTurn> find(const RoomId& room, const Idempotency& idempotency);

  RoomActions actions_;
  Rooms rooms_;
  bool journals_ = false;
  bool usage_ = false;
};

} // namespace roomhost::testkit
