#include <roomhost/actors/host/live_slots.hpp>

namespace roomhost {

void LiveSlots::set_quiet(const RoomId& room, bool quiet) {
  const auto holder = holders_.find(room);
  if (holder == holders_.end())
    return;
  quiet_.erase(std::exchange(holder->second, {}));
  if (!quiet)
    evicting_.erase(room); // It has work to finish or is stuck, so nobody should wait for it.
  else if (!evicting_.contains(room))
    quiet_.emplace(holder->second = ++clock_, room);
}

void LiveSlots::leave(const RoomId& room) {
  set_quiet(room, false);
  holders_.erase(room);
  std::erase_if(waiting_, [&](const auto& request) { return request.room == room; });
}

LiveSlots::Decisions LiveSlots::decide() {
  Decisions decisions;
  for (; !waiting_.empty() && holders_.size() < capacity_; waiting_.pop_front()) {
    holders_.emplace(waiting_.front().room, QuietSince{});
    decisions.granted.push_back(waiting_.front());
  }
  while (waiting_.size() > evicting_.size() && !quiet_.empty()) {
    auto room = std::move(quiet_.extract(quiet_.begin()).mapped());
    evicting_.insert(room);
    decisions.evicted.push_back(std::move(room));
  }
  for (; waiting_.size() > evicting_.size(); waiting_.pop_back())
    decisions.refused.push_back(waiting_.back());
  return decisions;
}

} // namespace roomhost
