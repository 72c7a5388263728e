#pragma once

#include <string>

namespace roomhost {

/// How to reach etcd, as the command line said. An empty string is a flag that was not given.
struct EtcdOptions {
  /// Separated by commas.
  std::string urls;
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;
  std::string user;
};

struct ClusterOptions {
  EtcdOptions etcd;
  std::string database;
  std::string advertise;
  std::string peer_ca_file;
  std::string rooms_dir;
  unsigned lease_seconds = 10;
};

} // namespace roomhost
