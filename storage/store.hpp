#pragma once

#include <roomhost/storage/page_limit.hpp>
#include <roomhost/storage/usage_store.hpp>
#include <roomhost/transport/outbox.hpp>

#include <string>
#include <vector>

namespace roomhost {

/// A room's spec as its owner wrote it.
struct StoredSpec {
  std::string body;
  /// What its relative paths resolved against, so that they mean the same after a restart.
  std::string base;
};

struct StoredRoom {
  RoomId id;
  StoredSpec spec;
  std::string token_hash;
  /// The last one that it reached.
  Generation generation;
  std::optional<Error> last_error;
};

/// Turns, newest first.
struct TurnPage {
  std::vector<StoredTurn> turns;
  /// The newest that was left out. Zero: there is none.
  TurnId next;

  /// Whether the turn fits. If not, the page ends before it.
  bool add(StoredTurn turn, PageLimit& limit) {
    const bool fits = limit.take(turn.outcome.text().size() + turn.details.text().size());
    if (fits)
      turns.push_back(std::move(turn));
    else
      next = turn.turn;
    return fits;
  }
};

inline Error no_such(std::string_view what) {
  return {Errc::not_found, "there is no such " + std::string{what}};
}

/// All that a node keeps. What has succeeded survives a crash at any later moment, and what has
/// failed has changed nothing.
///
/// No call blocks. One thread's calls about one room take effect, and complete, in order.
/// Handlers run on the store's loop. A room or turn that is not there is `not_found`; other faults
/// are `storage_failed`.
class Store : public RoomLedger {
public:
  /// Fails while it is known that no change would last.
  virtual Result<void> health() const { return {}; }

  /// Never null.
  UsageStore* usage() override = 0;

  /// Null where there is no journal.
  virtual Outbox* outbox() { return nullptr; }

  /// In order of id.
  virtual void load_rooms(Handler<std::vector<StoredRoom>> done) = 0;

  /// Those with an open turn, which `Host::recover` finishes. None where there is no journal.
  virtual void rooms_with_open_turns(Handler<std::vector<RoomId>> done) {
    done(std::vector<RoomId>{});
  }

  /// Fails if the id is taken.
  virtual void create_room(StoredRoom room, Handler<void> done) = 0;
  virtual void replace_spec(RoomId room, StoredSpec spec, Handler<void> done) = 0;
  virtual void replace_token(RoomId room, std::string token_hash, Handler<void> done) = 0;

  /// From `newest` down. Zero: from the last. It reads little more than fits.
  virtual void read_turns(RoomId room, TurnId newest, PageLimit limit, Handler<TurnPage> done) = 0;
};

} // namespace roomhost
