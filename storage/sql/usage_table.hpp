#pragma once

#include <roomhost/storage/sql/connection.hpp>
#include <roomhost/storage/usage_rows.hpp>

// The table `usage_rows`, which has a key and a value in both databases.

namespace roomhost::sql {

void count_usage(Connection& db, const RoomId& room, const UsageRecord& record);

/// The first of them.
usage_rows::Rows read_usage_rows(Connection& db, const usage_rows::Range& range, std::size_t most);
void put_usage_rows(Connection& db, const usage_rows::Rows& rows);
void erase_usage_rows(Connection& db, const usage_rows::Range& range);

/// Empty if there is none.
std::string read_usage_row(Connection& db, const std::string& key);
void erase_usage_total(Connection& db, const RoomId& room);

/// Fills the empty table from the kept turns, but for those that do not tell when they ended.
void count_kept_turns(Connection& db);

} // namespace roomhost::sql
