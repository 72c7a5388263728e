#pragma once

#include <roomhost/node/cluster/room_ownership.hpp>
#include <roomhost/storage/postgres/postgres_store.hpp>

#include <set>

namespace roomhost::cluster {

/// Takes this node's share of the rooms that have open turns and no owner, so that their turns are
/// finished with no request.
class Adoption {
public:
  Adoption(etcd::ClusterView& cluster_view, postgres::ClusterStore& database,
           RoomOwnership& ownership, serve::Services& node)
      : cluster_view_{cluster_view}, database_{database}, ownership_{ownership}, node_{node},
        next_search_{cluster_view.client().loop()} {}

  /// Searches now, and then every second until the node stops.
  void search_soon();

private:
  void search();
  void share_out(const std::vector<RoomId>& unfinished);

  etcd::ClusterView& cluster_view_;
  postgres::ClusterStore& database_;
  RoomOwnership& ownership_;
  serve::Services& node_;
  Alarm next_search_;
  /// Those that the last search left to other nodes.
  std::set<RoomId> passed_on_;
  /// Kept by a search that is under way, whose answer may come after the end.
  std::shared_ptr<const bool> searching_;
};

} // namespace roomhost::cluster
