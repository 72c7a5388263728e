#pragma once

#include <roomhost/storage/etcd/cluster_view.hpp>

#include <set>

namespace roomhost::cluster {

/// Chooses the owner of a room that has none.
class Placement {
public:
  explicit Placement(const etcd::ClusterView& cluster_view) : cluster_view_{cluster_view} {}

  /// The member that owns the fewest rooms for its capacity, or null if none will do. The choice
  /// counts as made, so that a burst is spread out, until the room has an owner or is `settled`.
  const etcd::Member* choose(const RoomId& room, etcd::LeaseId self,
                             const std::set<etcd::LeaseId>& avoided);
  void settled(const RoomId& room) { chosen_.erase(room); }

private:
  const etcd::ClusterView& cluster_view_;
  std::map<RoomId, etcd::LeaseId> chosen_;
};

} // namespace roomhost::cluster
