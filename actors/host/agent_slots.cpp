#include <roomhost/actors/host/agent_slots.hpp>

#include <algorithm>

namespace roomhost {

void AgentSlots::request(const Start& start, Time since, Time now) {
  waiting_.emplace(since, Waiter{start, now});
  undecided_ = true;
}

void AgentSlots::set_use(const Start& start, AgentUse use) {
  if (const auto holder = holders_.find(start); holder != holders_.end())
    holder->second = {use, ++last_change_};
  undecided_ = undecided_ || !waiting_.empty() || use == AgentUse::between_turns;
}

void AgentSlots::leave(const Start& start, Time now) {
  undecided_ = true;
  if (holders_.erase(start) > 0)
    return;
  const auto found = std::find_if(waiting_.begin(), waiting_.end(), [&](const auto& each) {
    return each.second.start.room == start.room && each.second.start.id == start.id;
  });
  if (found == waiting_.end())
    return;
  waited_ += now - found->second.asked;
  waiting_.erase(found);
}

AgentSlots::Decisions AgentSlots::decide(Time now) {
  Decisions decisions;
  undecided_ = false;
  while (!waiting_.empty() && holders_.size() < capacity_) {
    const auto next = waiting_.extract(waiting_.begin()).mapped();
    waited_ += now - next.asked;
    holders_.emplace(next.start, Holder{});
    decisions.granted.push_back(next.start);
  }
  for (auto& [since, waiter] : waiting_)
    if (!std::exchange(waiter.told, true))
      decisions.kept_waiting.push_back(waiter.start);

  ask_to_give_way(AgentUse::quiet, AgentUse::closing, waiting_.size(), decisions);
  ask_to_give_way(AgentUse::between_turns, AgentUse::closing, waiting_.size(), decisions);
  // Calls may take long to finish, so a room that drains spares none of those above.
  const auto unserved = waiting_.size() - std::min(waiting_.size(), count(AgentUse::closing));
  ask_to_give_way(AgentUse::serving, AgentUse::draining, unserved, decisions);

  for (auto& [start, holder] : holders_) {
    if (holder.use != AgentUse::between_turns)
      continue;
    holder.use = AgentUse::busy;
    decisions.granted.push_back(start);
  }
  return decisions;
}

std::size_t AgentSlots::count(AgentUse use) const {
  return std::count_if(holders_.begin(), holders_.end(),
                       [&](const auto& holder) { return holder.second.use == use; });
}

/// A room that no longer can has already sent its new use, which corrects what is assumed here.
void AgentSlots::ask_to_give_way(AgentUse use, AgentUse then, std::size_t enough,
                                 Decisions& decisions) {
  std::map<Change, Start> candidates;
  for (const auto& [start, holder] : holders_)
    if (holder.use == use)
      candidates.emplace(holder.since, start);
  auto going = count(then);
  for (const auto& [since, start] : candidates) {
    if (going++ >= enough)
      return;
    holders_.at(start).use = then;
    decisions.giving_way.push_back(start);
  }
}

LiveAgentsStatus AgentSlots::status() const {
  return {capacity_, holders_.size(), waiting_.size(), std::chrono::duration_cast<Millis>(waited_)};
}

} // namespace roomhost
