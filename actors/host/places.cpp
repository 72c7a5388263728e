#include <roomhost/actors/host/places.hpp>

namespace roomhost {

void Places::set_quiet(const RoomId& room, bool quiet) {
  const auto holder = holders_.find(room);
  if (holder == holders_.end())
    return;
  quiet_.erase(std::exchange(holder->second, {}));
  if (!quiet)
    making_way_.erase(room); // It has work to finish or is stuck, so nobody should wait for it.
  else if (!making_way_.contains(room))
    quiet_.emplace(holder->second = ++clock_, room);
}

void Places::leave(const RoomId& room) {
  set_quiet(room, false);
  holders_.erase(room);
  std::erase_if(waiting_, [&](const auto& request) { return request.room == room; });
}

Places::Decisions Places::decide() {
  Decisions decisions;
  for (; !waiting_.empty() && holders_.size() < capacity_; waiting_.pop_front()) {
    holders_.emplace(waiting_.front().room, QuietSince{});
    decisions.granted.push_back(waiting_.front());
  }
  while (waiting_.size() > making_way_.size() && !quiet_.empty()) {
    auto room = std::move(quiet_.extract(quiet_.begin()).mapped());
    making_way_.insert(room);
    decisions.make_way.push_back(std::move(room));
  }
  for (; waiting_.size() > making_way_.size(); waiting_.pop_back())
    decisions.refused.push_back(waiting_.back());
  return decisions;
}

} // namespace roomhost
