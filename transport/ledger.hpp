#pragma once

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

} // namespace roomhost
