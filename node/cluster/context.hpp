#pragma once

#include <roomhost/node/api/api.hpp>
#include <roomhost/node/cluster/passage.hpp>
#include <roomhost/node/cluster/peers.hpp>
#include <roomhost/node/cluster/placement.hpp>
#include <roomhost/node/cluster/tenures.hpp>

namespace roomhost::cluster {

/// What a node's requests work with in a cluster. Nothing may use it for a request that is over.
struct Context {
  boost::asio::io_context& loop;
  serve::Services& node;
  serve::Api& api;
  serve::Log& log;
  etcd::Directory& directory;
  Tenures& tenures;
  Peers& peers;
  Placement& placement;
  /// How long a request may wait for its room to have an owner that can be reached.
  Millis patience;

  const etcd::Member& self() const { return directory.session().self(); }
};

} // namespace roomhost::cluster
