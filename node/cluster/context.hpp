#pragma once

#include <roomhost/node/api/api.hpp>
#include <roomhost/node/cluster/leased_exchange.hpp>
#include <roomhost/node/cluster/peers.hpp>
#include <roomhost/node/cluster/placement.hpp>
#include <roomhost/node/cluster/room_ownership.hpp>

namespace roomhost::cluster {

/// What a node's requests work with in a cluster. Nothing may use it for a request that is over.
struct Context {
  boost::asio::io_context& loop;
  serve::Services& node;
  serve::Api& api;
  serve::Log& log;
  etcd::ClusterView& cluster_view;
  RoomOwnership& ownership;
  Peers& peers;
  Placement& placement;
  /// How long a request may wait for its room to have an owner that can be reached.
  Millis owner_timeout;

  const etcd::Member& self() const { return cluster_view.session().self(); }
};

} // namespace roomhost::cluster
