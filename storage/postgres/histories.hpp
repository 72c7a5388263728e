#pragma once

#include <roomhost/storage/etcd/wire.hpp>
#include <roomhost/storage/sql/history.hpp>

// Who may write a room's history, and how one begins and ends.

namespace roomhost::postgres {

/// Locks the room's row until the transaction ends, and shuts out all who owned the room earlier.
/// Fails with `unavailable` if a later owner has done so.
Result<sql::History> hold_history(sql::Connection& db, const RoomId& room,
                                  etcd::Revision owned_since);

/// The same for an empty one, in place of whatever lay under that id.
Result<void> begin_history(sql::Connection& db, const RoomId& room, etcd::Revision owned_since);

/// The mark on a history whose room was about to be deleted from etcd.
struct Doom {
  RoomId room;
  std::uint64_t mark = 0;
};

Result<Doom> doom_history(sql::Connection& db, const RoomId& room, etcd::Revision owned_since);
std::vector<Doom> doomed_histories(sql::Connection& db);

/// For when etcd no longer has the room. It spares a history that has begun since.
void erase_history(sql::Connection& db, const Doom& doom);

} // namespace roomhost::postgres
