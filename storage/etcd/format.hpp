#pragma once

#include <roomhost/storage/etcd/client.hpp>

// `/roomhost/format` says how a cluster keeps its rooms, and only nodes that agree may join.

namespace roomhost::etcd {

/// Rooms and turns are in etcd.
inline const std::string plain_format = "1";

/// The same keys, but turns are in that database. A release that knows of none refuses it.
std::string format_with_database(std::string_view database_id);

/// Refuses any format but `ours`, with `storage_failed` and what to do about it.
Result<void> judge_format(const std::string& found, const std::string& ours);

/// The same for etcd's, which it first sets if there is none.
void check_format(Client& client, const std::string& ours, Handler<void> done);

/// What decides whether a cluster's format may change.
struct Survey {
  /// Blank in an empty etcd.
  Entry format;
  Revision head;
  bool has_rooms = false;
  bool has_nodes = false;
  Revision revision;
};

void survey(Client& client, Handler<Survey> done);

/// Fails with `unavailable` if a node has joined, or a room has changed, since the survey.
void change_format(Client& client, const Survey& seen, const std::string& format,
                   Handler<void> done);

} // namespace roomhost::etcd
