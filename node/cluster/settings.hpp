#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/node/cluster/options.hpp>
#include <roomhost/storage/etcd/client.hpp>

namespace roomhost::cluster {

inline constexpr const char* password_variable = "ROOMHOST_ETCD_PASSWORD";
/// libpq reads it.
inline constexpr const char* database_password_variable = "PGPASSWORD";

struct Settings {
  etcd::Settings etcd;
  /// The origin at which the other nodes reach this one.
  std::string url;
  std::string peer_ca_file;
  std::chrono::seconds lease{};
};

/// Each fails with `invalid_config`, also for plain text beyond loopback unless that is allowed.
Result<etcd::Settings> read_etcd_settings(const EtcdOptions& options,
                                          const Environment& environment, bool allow_plaintext);
Result<void> check_database_url(const std::string& url, bool allow_plaintext);
Result<Settings> read_settings(const ClusterOptions& options, const Environment& environment,
                               const std::string& listening_at, bool allow_plaintext);

/// Makes the shared folder if it is missing, and yields its absolute path.
Result<std::filesystem::path> open_rooms_folder(const std::string& flag);

} // namespace roomhost::cluster
