#include <roomhost/node/cluster/placement.hpp>

namespace roomhost::cluster {

double load_of(const etcd::ClusterView& cluster_view, const etcd::Member& member,
               std::size_t more) {
  return static_cast<double>(cluster_view.rooms_owned_by(member.lease) + more) /
         static_cast<double>(member.capacity);
}

const etcd::Member* Placement::choose(const RoomId& room, etcd::LeaseId self,
                                      const std::set<etcd::LeaseId>& avoided) {
  std::erase_if(chosen_, [&](const auto& choice) { return cluster_view_.owner(choice.first); });
  std::map<etcd::LeaseId, std::size_t> coming;
  for (const auto& choice : chosen_)
    ++coming[choice.second];
  const auto earlier = chosen_.find(room);

  const etcd::Member* best = nullptr;
  double least = 0;
  for (const auto& [lease, member] : cluster_view_.members()) {
    if (member.leaving || avoided.contains(lease))
      continue;
    if (earlier != chosen_.end() && earlier->second == lease)
      return &member;
    const auto load = load_of(cluster_view_, member, coming[lease] + 1);
    if (!best || load < least || (load == least && lease == self)) {
      best = &member;
      least = load;
    }
  }
  if (best)
    chosen_[room] = best->lease;
  return best;
}

void Placement::settled(const RoomId& room) {
  if (cluster_view_.owner(room) || !chosen_.contains(room))
    return withdraw(room);
  cluster_view_.mirror().catch_up([this, room](const Result<void>&) { withdraw(room); });
}

} // namespace roomhost::cluster
