#pragma once

#include <roomhost/node/service/log.hpp>

#include <deque>
#include <unordered_map>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost::serve {

/// Runs the changes to each room one at a time, as they came. Each has a part in the store and a
/// part in the host, and no other may come between the two.
class ChangeQueue {
public:
  ChangeQueue(boost::asio::io_context& loop, Log& log) : loop_{loop}, log_{log} {}

  /// Calls `change` with a handler that passes its result on to `done`, and then lets the room's
  /// next change begin.
  template <class T, class Change>
  void run(const RoomId& room, Handler<T> done, Change change) {
    if (auto admitted = admit(room); !admitted)
      return done(admitted.error());
    const Handler<T> then = [this, room, done = std::move(done)](Result<T> result) {
      // The operator must hear of this too, and no room's events will tell.
      if (!result && result.error().code == Errc::storage_failed)
        log_.note(LogLevel::error, result.error().message(), room);
      done(std::move(result));
      next(room);
    };
    enqueue(room, [change = std::move(change), then]() mutable { change(then); });
  }

  /// Runs `step` as soon as the room's earlier changes are complete. It is never refused.
  void between(const RoomId& room, std::function<void()> step) {
    enqueue(room, [this, room, step = std::move(step)] {
      step();
      next(room);
    });
  }

  bool busy(const RoomId& room) const { return waiting_.contains(room); }

  /// Refuses all later changes, and calls `quiet` once the earlier ones are complete.
  void close(std::function<void()> quiet);

private:
  Result<void> admit(const RoomId& room) const;
  void enqueue(const RoomId& room, std::function<void()> change);
  void next(const RoomId& room);

  boost::asio::io_context& loop_;
  Log& log_;
  /// For each room with a change under way, those that wait for it.
  std::unordered_map<RoomId, std::deque<std::function<void()>>> waiting_;
  std::function<void()> quiet_;
};

} // namespace roomhost::serve
