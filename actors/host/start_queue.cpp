#include <roomhost/actors/host/start_queue.hpp>

#include <algorithm>

namespace roomhost {

void StartQueue::request(caf::actor_addr room, msg::NeedStartSlot request, Time now) {
  const auto is_new = [](const Waiting& each) { return !each.request.again; };
  waiting_.insert(request.again ? std::find_if(waiting_.begin(), waiting_.end(), is_new)
                                : waiting_.end(),
                  {std::move(room), request, now});
}

void StartQueue::leave(const caf::actor_addr& room, Time now) {
  if (starting_.erase(room) > 0)
    return;
  const auto found = std::find_if(waiting_.begin(), waiting_.end(),
                                  [&](const Waiting& each) { return each.room == room; });
  if (found == waiting_.end())
    return;
  waited_ += now - found->since;
  waiting_.erase(found);
}

std::pair<caf::actor_addr, StartId> StartQueue::grant(Time now) {
  const auto next = std::move(waiting_.front());
  waiting_.pop_front();
  waited_ += now - next.since;
  starting_.insert(next.room);
  return {next.room, next.request.start};
}

StartQueueStatus StartQueue::status() const {
  return {starting_.size(), waiting_.size(), std::chrono::duration_cast<Millis>(waited_)};
}

} // namespace roomhost
