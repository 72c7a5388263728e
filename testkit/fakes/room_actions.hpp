#pragma once

#include <roomhost/testkit/fakes/actions.hpp>

#include <deque>

namespace roomhost::testkit {

/// For a fake whose calls about one room keep their order: each is an action, which is added once
/// the room's earlier ones are done. One that is failed has no effect.
class RoomActions {
public:
  explicit RoomActions(Actions& actions) : actions_{actions} {}

  template <class T, class Job>
  void add(const RoomId& room, std::string name, Handler<T> done, Job job) {
    auto& queue = queues_[room];
    const auto finish = [this, &queue, done = std::move(done)](Result<T> result) {
      done(std::move(result));
      queue.pop_front();
      if (!queue.empty())
        actions_.add(std::exchange(queue.front(), {}));
    };
    queue.push_back({std::move(name), [finish, job = std::move(job)] { finish(job()); },
                     [finish] {
                       finish(Error{Errc::storage_failed, "the disk is full"});
                     }});
    if (queue.size() == 1)
      actions_.add(std::exchange(queue.front(), {}));
  }

private:
  Actions& actions_;
  /// The first of each is waiting among the actions.
  std::map<RoomId, std::deque<Action>> queues_;
};

} // namespace roomhost::testkit
