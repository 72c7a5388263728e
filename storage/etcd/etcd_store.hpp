#pragma once

#include <roomhost/storage/etcd/cluster_view.hpp>

namespace roomhost::etcd {

/// A cluster's store, for one node. Each room keeps its last `turns_kept` ended turns.
///
/// It writes only to rooms that the node owns, and etcd itself refuses a write whose ownership has
/// ended. A change to a room completes after the view's listener has heard of it. Unlike any
/// other failure, `unavailable` may have taken effect.
std::shared_ptr<Store> make_store(std::shared_ptr<ClusterView> cluster_view,
                                  std::size_t turns_kept);

/// An outcome whose text is cut, if that is what it takes to fit in a request to etcd.
Json fit_for_etcd(Json outcome);

} // namespace roomhost::etcd
