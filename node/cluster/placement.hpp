#pragma once

#include <roomhost/storage/etcd/cluster_view.hpp>

#include <set>

namespace roomhost::cluster {

/// The rooms that a member would own with that many more, for its capacity.
double load_of(const etcd::ClusterView& cluster_view, const etcd::Member& member, std::size_t more);

/// Chooses the owner of a room that has none.
class Placement {
public:
  explicit Placement(etcd::ClusterView& cluster_view) : cluster_view_{cluster_view} {}

  /// The member that owns the fewest rooms for its capacity, or null if none will do. The choice
  /// counts as made, so that a burst is spread out, until the room has an owner.
  const etcd::Member* choose(const RoomId& room, etcd::LeaseId self,
                             const std::set<etcd::LeaseId>& avoided);
  /// The member has not taken the room.
  void withdraw(const RoomId& room) { chosen_.erase(room); }
  /// The request is over. If it gave the room an owner, the mirror may not show that yet.
  void settled(const RoomId& room);

private:
  etcd::ClusterView& cluster_view_;
  std::map<RoomId, etcd::LeaseId> chosen_;
};

} // namespace roomhost::cluster
