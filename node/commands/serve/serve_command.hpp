#pragma once

#include <roomhost/node/cluster/options.hpp>
#include <roomhost/node/commands/exit_status.hpp>

#include <string>

namespace roomhost {

/// What the command line said. An empty string is a flag that was not given.
struct ServeOptions {
  std::string config = "roomhost.json";
  std::string state;
  std::string listen = "127.0.0.1:7420";
  std::string tls_certificate;
  std::string tls_key;
  bool allow_plaintext = false;
  unsigned drain_seconds = 0;
  std::string log_format = "text";
  std::string log_level = "info";
  ClusterOptions cluster;
};

ExitStatus serve_command(const ServeOptions& options);

} // namespace roomhost
