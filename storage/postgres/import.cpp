#include <roomhost/storage/postgres/import.hpp>

#include <roomhost/storage/postgres/histories.hpp>

namespace roomhost::postgres {
namespace {

struct TableCopy {
  const char* select;
  /// Its `$1` is the room.
  const char* insert;
  /// For each column: a `n`umber, `t`ext, or `o`ptional text.
  std::string_view kinds;
};

constexpr TableCopy deliveries_copy{
    "SELECT receiver, seq, written, webhook_id, queued_at, labels, outline FROM deliveries"
    " WHERE room = $1 ORDER BY id",
    "INSERT INTO deliveries (room, receiver, seq, written, webhook_id, queued_at, labels, outline)"
    " VALUES ($1, $2, nullif($3, 0), $4, $5, $6, $7, $8)",
    "tnntntt"};

constexpr std::array table_copies{
    TableCopy{"SELECT last_turn, last_seq, written FROM histories WHERE room = $1",
              "UPDATE histories SET last_turn = $2, last_seq = $3, written = $4 WHERE room = $1",
              "nnn"},
    TableCopy{"SELECT turn, key_hash, request_hash, outcome, started_at, ended_at FROM turns"
              " WHERE room = $1",
              "INSERT INTO turns VALUES ($1, $2, $3, $4, $5, $6, $7)", "notooo"},
    TableCopy{
        "SELECT turn, queued_at, resumes, metadata, prompt, images FROM requests WHERE room = $1",
        "INSERT INTO requests VALUES ($1, $2, $3, $4, $5, $6, $7)", "nnnooo"},
    TableCopy{"SELECT turn, state FROM open_turns WHERE room = $1",
              "INSERT INTO open_turns VALUES ($1, $2, $3)", "no"},
    TableCopy{"SELECT seq, turn, size, entry FROM entries WHERE room = $1 ORDER BY seq",
              "INSERT INTO entries VALUES ($1, $2, $3, $4, $5)", "nnnt"},
    deliveries_copy,
};

void copy_row(sql::Connection& db, const RoomId& room, const TableCopy& table,
              const sql::Rows& row) {
  std::vector<std::string> texts(table.kinds.size());
  std::vector<sql::Value> values{room.value};
  for (int column = 0; const char kind : table.kinds) {
    if (kind == 'n') {
      values.emplace_back(row.number(column));
    } else {
      const auto& text = texts[column] = row.text(column);
      values.push_back(kind == 'o' ? sql::null_if_empty(text) : sql::Value{text});
    }
    ++column;
  }
  db.send(table.insert, values);
}

void copy_rows(sql::Connection& db, const RoomId& room, const TableCopy& table,
               sql::Connection& node) {
  for (const auto rows = node.query(table.select, room.value); rows->next();)
    copy_row(db, room, table, *rows);
}

/// No owner's fence is in its way, and it leaves none.
Result<void> begin_unowned(sql::Connection& db, const RoomId& room) {
  db.change("UPDATE histories SET fence = 0 WHERE room = $1", room.value);
  return begin_history(db, room, {});
}

} // namespace

Result<void> import_history(sql::Connection& db, const RoomId& room, sql::Connection& node) {
  // Only an earlier copy, which was cut short, can have left these.
  db.change("DELETE FROM deliveries WHERE room = $1 AND seq IS NOT NULL", room.value);
  if (auto begun = begin_unowned(db, room); !begun)
    return begun;
  for (const auto& table : table_copies)
    copy_rows(db, room, table, node);
  return {};
}

void import_deliveries_of_deleted_rooms(sql::Connection& db, sql::Connection& node) {
  for (const auto rooms = node.query(
           "SELECT DISTINCT room FROM deliveries WHERE room NOT IN (SELECT id FROM rooms)");
       rooms->next();)
    copy_rows(db, {rooms->text(0)}, deliveries_copy, node);
}

Result<void> import_turns(sql::Connection& db, const RoomId& room,
                          const std::vector<StoredTurn>& turns) {
  if (auto begun = begin_unowned(db, room); !begun || turns.empty())
    return begun;
  db.change("UPDATE histories SET last_turn = $2 WHERE room = $1", room.value,
            turns.front().turn.value);
  for (const auto& turn : turns)
    db.change("INSERT INTO turns VALUES ($1, $2, $3, $4, $5)", room.value, turn.turn.value,
              sql::null_if_empty(turn.idempotency.key), turn.idempotency.request,
              turn.outcome.text());
  return {};
}

} // namespace roomhost::postgres
