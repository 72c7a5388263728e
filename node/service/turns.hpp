#pragma once

#include <roomhost/node/service/rooms.hpp>
#include <roomhost/storage/retrying_store.hpp>

namespace roomhost::serve {

/// Someone who waits for a turn. The turn does not wait for them.
class TurnFollower {
public:
  virtual ~TurnFollower() = default;

  /// The turn is in the store and in its room's queue.
  virtual void accepted(TurnId turn) = 0;
  /// All but its last.
  virtual void event(const Event& event) = 0;
  /// After its outcome is in the store, or else with `"stored": false`.
  virtual void ended(Generation generation, const Json& outcome) = 0;
  virtual bool gone() const = 0;
};

struct TurnSubmission {
  RoomId room;
  Grant grant;
  Prompt prompt;
  Idempotency idempotency;
  std::shared_ptr<TurnFollower> follower;
};

/// Takes turns from the API to the store and the host.
class Turns {
public:
  Turns(Host& host, RetryingStore& store, ChangeQueue& changes)
      : host_{host}, store_{store}, changes_{changes} {}

  /// An error means that the turn was refused, has left no record, and its follower hears nothing.
  void submit(TurnSubmission submission, Handler<void> done);

  /// As `Store::read_turns`, with `{turn, status}` for the outcome of a turn that has none yet.
  void read(const RoomId& room, TurnId newest, PageLimit limit, Handler<TurnPage> done);

  bool any_unfinished(const RoomId& room) const;
  bool any_unstored(const RoomId& room) const { return store_.has_unstored(room); }

  /// Calls `quiet` once every accepted turn has ended and its followers have been told.
  void when_quiet(std::function<void()> quiet);

private:
  using Key = std::pair<RoomId, TurnId>;

  struct Unfinished {
    std::vector<std::shared_ptr<TurnFollower>> followers;
    /// Until the host is known to have taken it.
    Handler<void> verdict;
    bool started = false;
    Generation generation;
  };

  void begin(const Key& key, TurnSubmission submission, Handler<void> done);
  void join(const Key& key, const StoredTurn& stored, const TurnSubmission& submission,
            const Handler<void>& done);
  void accept(const Key& key);
  void relay(const Key& key, const std::vector<Event>& events);
  void finish(const Key& key, Result<TurnOutcome> outcome);
  void forget(const Key& key);
  Json shown(const RoomId& room, const StoredTurn& stored) const;

  Host& host_;
  RetryingStore& store_;
  ChangeQueue& changes_;
  std::map<Key, Unfinished> unfinished_;
  std::function<void()> quiet_;
};

} // namespace roomhost::serve
