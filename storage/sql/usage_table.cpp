#include <roomhost/storage/sql/usage_table.hpp>

#include <roomhost/messages/read_time.hpp>
#include <roomhost/messages/to_json.hpp>

namespace roomhost::sql {
namespace {

/// PostgreSQL sends all that a query finds, and an outcome may be large.
constexpr std::uint64_t outcomes_read_at_once = 32;

usage_rows::Rows pairs_in(Rows& found) {
  usage_rows::Rows rows;
  while (found.next())
    rows.emplace(found.text(0), found.text(1));
  return rows;
}

/// A turn counts as a request of generation zero, which no room has.
usage_rows::Rows rows_of_kept_turns(Connection& db, const RoomId& room) {
  usage_rows::Rows rows;
  for (std::uint64_t last = 0, read = outcomes_read_at_once; read == outcomes_read_at_once;) {
    const auto turns = db.query("SELECT turn, outcome, ended_at FROM turns"
                                " WHERE room = $1 AND turn > $2 ORDER BY turn LIMIT $3",
                                room.value, last, outcomes_read_at_once);
    for (read = 0; turns->next(); ++read) {
      last = turns->number(0);
      const auto outcome = Json::parse(turns->text(1));
      const auto ended = read_time(turns->text(2));
      if (!outcome || !ended)
        continue;
      const UsageRecord record{
          {{}, last}, *ended, (*outcome)["model"].string(), {}, usage_in((*outcome)["usage"])};
      if (record.usage.tokens() > 0)
        usage_rows::count(rows, usage_rows::keys_of(room, record), record);
    }
  }
  for (const auto& [first, end] : usage_rows::expired(WallTime::clock::now()))
    rows.erase(rows.lower_bound(first), rows.lower_bound(end));
  return rows;
}

} // namespace

void count_usage(Connection& db, const RoomId& room, const UsageRecord& record) {
  const auto keys = usage_rows::keys_of(room, record);
  auto rows = pairs_in(*db.query("SELECT key, value FROM usage_rows WHERE key IN ($1, $2, $3, $4)",
                                 keys[0], keys[1], keys[2], keys[3]));
  usage_rows::count(rows, keys, record);
  put_usage_rows(db, rows);
}

usage_rows::Rows read_usage_rows(Connection& db, const usage_rows::Range& range, std::size_t most) {
  return pairs_in(*db.query(
      "SELECT key, value FROM usage_rows WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3",
      range.first, range.end, most));
}

void put_usage_rows(Connection& db, const usage_rows::Rows& rows) {
  for (const auto& [key, value] : rows)
    db.change("INSERT INTO usage_rows VALUES ($1, $2)"
              " ON CONFLICT (key) DO UPDATE SET value = excluded.value",
              key, value);
}

void erase_usage_rows(Connection& db, const usage_rows::Range& range) {
  db.change("DELETE FROM usage_rows WHERE key >= $1 AND key < $2", range.first, range.end);
}

std::string read_usage_row(Connection& db, const std::string& key) {
  const auto row = db.query("SELECT value FROM usage_rows WHERE key = $1", key);
  return row->next() ? row->text(0) : "";
}

void erase_usage_total(Connection& db, const RoomId& room) {
  db.change("DELETE FROM usage_rows WHERE key = $1", usage_rows::total_key(room));
}

void count_kept_turns(Connection& db) {
  std::vector<RoomId> rooms;
  for (const auto rows = db.query("SELECT room FROM histories WHERE last_turn > 0"); rows->next();)
    rooms.push_back({rows->text(0)});
  for (const auto& room : rooms)
    put_usage_rows(db, rows_of_kept_turns(db, room));
}

} // namespace roomhost::sql
