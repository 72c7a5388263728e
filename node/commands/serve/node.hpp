#pragma once

#include <roomhost/actors/facade/engine.hpp>
#include <roomhost/config/file/config_file.hpp>
#include <roomhost/node/api/request.hpp>
#include <roomhost/node/cluster/settings.hpp>
#include <roomhost/node/tracing/exporter.hpp>
#include <roomhost/transport/http_server/server.hpp>

namespace roomhost::etcd {
class ClusterView;
} // namespace roomhost::etcd

namespace roomhost::postgres {
class ClusterStore;
} // namespace roomhost::postgres

namespace roomhost::serve {

/// All that had to be opened before a node can run.
struct NodeParts {
  Environment environment;
  /// Absolute.
  std::filesystem::path config_file;
  Config config;
  std::filesystem::path state_dir;
  /// Holds the conversations. Only in a cluster may it differ from `state_dir`.
  std::filesystem::path rooms_dir;
  std::shared_ptr<Store> store;
  /// Set in a cluster.
  std::shared_ptr<etcd::ClusterView> cluster_view;
  /// The same as `store`, in a cluster that has a database.
  std::shared_ptr<postgres::ClusterStore> database;
  cluster::Settings cluster;
  std::shared_ptr<httpd::Server> server;
  std::string own_host;
  std::string admin_hash;
  Millis drain{};
  std::function<decltype(roomhost::make_engine)> make_engine = roomhost::make_engine;
  /// Null while tracing is off. It outlives the node.
  const tracing::Exporter* exporter = nullptr;
};

/// Reads and checks the config, at the start and at each reload.
Result<Config> load_node_config(const std::filesystem::path& file, const Environment& environment);

/// Serves until a signal stops it. Fails if it could not start, if its host crashed, or if a room
/// did not close.
Result<void> run_node(boost::asio::io_context& loop, NodeParts parts, Log& log);

} // namespace roomhost::serve
