#include <roomhost/actors/host/live_slots.hpp>

namespace roomhost {

void LiveSlots::set_quiet(const RoomId& room, bool quiet) {
  const auto holder = holders_.find(room);
  if (holder == holders_.end())
    return;
  if (!quiet)
    evicting_.erase(room); // It has work to finish or is stuck, so nobody should wait for it.
  holder->second = quiet && !evicting_.contains(room) ? ++clock_ : QuietSince{};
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
  while (waiting_.size() > evicting_.size()) {
    auto room = quiet_longest();
    if (!room)
      break;
    holders_.at(*room) = {};
    evicting_.insert(*room);
    decisions.evicted.push_back(std::move(*room));
  }
  for (; waiting_.size() > evicting_.size(); waiting_.pop_back())
    decisions.refused.push_back(waiting_.back());
  return decisions;
}

std::optional<RoomId> LiveSlots::quiet_longest() const {
  const decltype(holders_)::value_type* found = nullptr;
  for (const auto& holder : holders_)
    if (holder.second && (found == nullptr || holder.second < found->second))
      found = &holder;
  return found == nullptr ? std::nullopt : std::optional{found->first};
}

} // namespace roomhost
