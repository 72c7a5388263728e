#pragma once

#include <roomhost/storage/etcd/client.hpp>
#include <roomhost/storage/store.hpp>

namespace roomhost::etcd {

/// The room with that id, if the cluster has one.
void find_room(Client& client, const RoomId& room, Handler<std::optional<StoredRoom>> done);

/// Adds a room with its turns, newest first. No node sees any of it before all of it is there, and
/// it fails with `storage_failed` if another room has the id.
void import_room(Client& client, const StoredRoom& room, const std::vector<StoredTurn>& turns,
                 Handler<void> done);

/// Each stands in place of any row with its key.
void import_usage(Client& client, usage_rows::Rows rows, Handler<void> done);

} // namespace roomhost::etcd
