#pragma once

#include <roomhost/actors/facade/host.hpp>
#include <roomhost/storage/retrying_store.hpp>

#include <set>

namespace roomhost::serve {

/// `what` rests on the journal, which this node does not keep.
Error needs_database(Errc code, std::string_view what);

/// Reads turns from the store. Rooms number and write them.
class TurnHistory {
public:
  TurnHistory(Host& host, RetryingStore& store) : host_{host}, store_{store} {}

  /// Null in a cluster that has no database.
  JournalLedger* journal() const { return store_.journal(); }

  /// As `Store::read_turns`, with `{turn, status}` for the outcome of a turn that has none yet, and
  /// with its details in each outcome.
  void read(const RoomId& room, TurnId newest, PageLimit limit, Handler<TurnPage> done);

  /// A room does not wait for a slow save, but an answer must. Yields the outcome once the store
  /// has it, or else with `"stored": false`.
  void confirm(const RoomId& room, const TurnOutcome& outcome, std::function<void(Json)> done);

  bool any_unstored(const RoomId& room) const {
    return confirming_.contains(room) || store_.has_unstored(room);
  }
  /// Calls `done` once no outcome waits to be confirmed.
  void when_confirmed(std::function<void()> done);

private:
  Host& host_;
  RetryingStore& store_;
  std::multiset<RoomId> confirming_;
  std::function<void()> confirmed_;
};

} // namespace roomhost::serve
