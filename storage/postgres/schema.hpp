#pragma once

#include <roomhost/storage/etcd/format.hpp>
#include <roomhost/storage/sql/connection.hpp>

// A database's tables, and which cluster it belongs to.

namespace roomhost::postgres {

struct Identity {
  /// What the cluster that uses it has in `/roomhost/format`.
  std::string format;
  /// Some cluster has that.
  bool bound = false;
  etcd::Revision highest_fence;
};

/// Makes the schema `roomhost` and its tables, if they are missing. Upgrades older ones, and
/// refuses newer ones.
Result<Identity> identify(sql::Connection& db);

/// Whether the cluster already uses this database, or else may begin to. The survey is the later.
Result<bool> is_used_by(const Identity& database, const etcd::Survey& cluster);

/// Notes that the cluster uses it.
void bind(sql::Connection& db, const Identity& database, const etcd::Survey& cluster);

} // namespace roomhost::postgres
