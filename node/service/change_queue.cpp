#include <roomhost/node/service/change_queue.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <fmt/core.h>

namespace roomhost::serve {
namespace {

constexpr std::size_t most_changes_waiting = 256;

} // namespace

void ChangeQueue::close(std::function<void()> quiet) {
  quiet_ = std::move(quiet);
  if (waiting_.empty())
    boost::asio::post(loop_, quiet_);
}

Result<void> ChangeQueue::admit(const RoomId& room) const {
  if (quiet_)
    return Error{Errc::unavailable, "the node is shutting down", true};
  if (const auto found = waiting_.find(room);
      found != waiting_.end() && found->second.size() >= most_changes_waiting)
    return Error{Errc::at_capacity,
                 fmt::format("{} requests already wait to change this room", most_changes_waiting),
                 true};
  return {};
}

void ChangeQueue::enqueue(const RoomId& room, std::function<void()> change) {
  const auto [queue, first] = waiting_.try_emplace(room);
  if (first)
    change();
  else
    queue->second.push_back(std::move(change));
}

void ChangeQueue::next(const RoomId& room) {
  auto& queue = waiting_.at(room);
  if (!queue.empty()) {
    boost::asio::post(loop_, std::move(queue.front()));
    queue.pop_front();
    return;
  }
  waiting_.erase(room);
  if (quiet_ && waiting_.empty())
    boost::asio::post(loop_, quiet_);
}

} // namespace roomhost::serve
