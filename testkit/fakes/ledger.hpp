#pragma once

#include <roomhost/testkit/fakes/actions.hpp>
#include <roomhost/transport/ledger.hpp>

#include <deque>

namespace roomhost::testkit {

/// Keeps rooms as a node's store does. Each call is an action, which is added once the room's
/// earlier ones are done.
class FakeLedger final : public RoomLedger {
public:
  struct Room {
    std::vector<StoredTurn> turns;
    std::optional<Error> last_error;
  };

  explicit FakeLedger(Actions& actions) : actions_{actions} {}

  const std::map<RoomId, Room>& rooms() const { return rooms_; }

  void next_generation(RoomId /*room*/, Generation last, Handler<Generation> done) override {
    done(++last);
  }
  void save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) override;
  void find_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) override;
  void number_turn(RoomId room, NewTurn turn, Handler<NumberedTurn> done) override;
  void replace_last_error(RoomId room, std::optional<Error> error, Handler<void> done) override;
  void delete_room(RoomId room, Handler<void> done) override;

private:
  template <class T, class Job>
  void in_order(const RoomId& room, std::string name, Handler<T> done, Job job);
  Result<NumberedTurn> find(const RoomId& room, const Idempotency& idempotency);

  Actions& actions_;
  std::map<RoomId, Room> rooms_;
  /// The first of each is waiting among the actions.
  std::map<RoomId, std::deque<Action>> queues_;
};

} // namespace roomhost::testkit
