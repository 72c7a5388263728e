#pragma once

#include <roomhost/storage/etcd/cluster_view.hpp>
#include <roomhost/storage/sql/history_store.hpp>

namespace roomhost::postgres {

/// A cluster's store with rooms in etcd, as `etcd::make_store` keeps them, and with turns,
/// journals and usage in PostgreSQL. Any node reads those. Only a room's owner writes them, and its
/// first write shuts out all earlier owners.
class ClusterStore : public sql::HistoryStore {
public:
  /// Comes before the node joins, and yields the format to join with. It makes an unused cluster
  /// and an unused database each other's. Only after `unavailable` may trying again help.
  virtual void bind(Handler<std::string> done) = 0;

  /// Erases the histories that a crash left behind their deleted rooms.
  virtual void finish_deletions() = 0;

protected:
  using HistoryStore::HistoryStore;
};

std::shared_ptr<ClusterStore> make_store(std::shared_ptr<etcd::ClusterView> cluster_view,
                                         const std::string& url, std::size_t turns_kept);

} // namespace roomhost::postgres
