#pragma once

#include <roomhost/storage/sql/connection.hpp>
#include <roomhost/storage/store.hpp>

// Each gives a room that no node is running a history, in place of any that it had.

namespace roomhost::postgres {

/// All that a node's database has of the room's turns and journal.
Result<void> import_history(sql::Connection& db, const RoomId& room, sql::Connection& node);

/// Turns that have ended, newest first.
Result<void> import_turns(sql::Connection& db, const RoomId& room,
                          const std::vector<StoredTurn>& turns);

/// A second run copies them again, under the same `webhook-id`.
void import_deliveries_of_deleted_rooms(sql::Connection& db, sql::Connection& node);

} // namespace roomhost::postgres
