#pragma once

#include <roomhost/node/cluster/options.hpp>
#include <roomhost/node/commands/exit_status.hpp>

namespace roomhost {

struct MigrateOptions {
  std::string state;
  EtcdOptions etcd;
  std::string database;
  /// Empty: no node is copied.
  std::string rooms_dir;
  bool allow_plaintext = false;
};

/// Copies a stopped node's rooms into a cluster, and a stopped cluster's turns into its database.
/// It may be run again, and then skips what is there.
ExitStatus migrate_command(const MigrateOptions& options);

} // namespace roomhost
