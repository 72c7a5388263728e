#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/transport/alarm.hpp>

#include <deque>
#include <unordered_map>

namespace roomhost {

/// A handler that passes an error on to `done`, and gives a success to `then`.
template <class T, class Done, class Then>
Handler<T> unless_failed(Done done, Then then) {
  return [done = std::move(done), then = std::move(then)](Result<T> result) {
    if (!result)
      done(result.error());
    else if constexpr (std::is_void_v<T>)
      then();
    else
      then(*result);
  };
}

/// Keeps the calls about one room in order, where each takes several steps.
class RoomQueues {
public:
  explicit RoomQueues(boost::asio::io_context& loop) : loop_{loop} {}

  /// Any thread may call it. `job` runs on the loop once the room's earlier ones have completed,
  /// and gets the handler that completes it.
  template <class T, class Job>
  void in_order(const RoomId& room, Handler<T> done, Job job) {
    const Handler<T> then = [this, room, done = std::move(done)](Result<T> result) {
      done(std::move(result));
      auto& queue = queues_.at(room);
      queue.pop_front();
      if (queue.empty())
        queues_.erase(room);
      else
        defer(loop_, std::move(queue.front()));
    };
    defer(loop_, [this, room, job = std::move(job), then]() mutable {
      auto& queue = queues_[room];
      if (queue.empty()) {
        queue.emplace_back();
        job(then);
      } else {
        queue.emplace_back([job = std::move(job), then]() mutable { job(then); });
      }
    });
  }

private:
  boost::asio::io_context& loop_;
  /// The first of each is under way.
  std::unordered_map<RoomId, std::deque<std::function<void()>>> queues_;
};

} // namespace roomhost
