#include <roomhost/storage/postgres/histories.hpp>

namespace roomhost::postgres {

Result<sql::History> hold_history(sql::Connection& db, const RoomId& room,
                                  etcd::Revision owned_since) {
  const auto row = db.query(
      "SELECT last_turn, last_seq, fence FROM histories WHERE room = $1 FOR UPDATE", room.value);
  if (!row->next())
    return no_such("room");
  const etcd::Revision fence{row->number(2)};
  if (fence > owned_since)
    return Error{Errc::unavailable, "another node has taken the room"};
  // etcd will refuse a deletion that an earlier owner began.
  if (fence < owned_since)
    db.change("UPDATE histories SET fence = $2, doomed = NULL WHERE room = $1", room.value,
              owned_since.value);
  return sql::History{db, room, *row};
}

Result<void> begin_history(sql::Connection& db, const RoomId& room, etcd::Revision owned_since) {
  db.change("INSERT INTO histories (room) VALUES ($1) ON CONFLICT DO NOTHING", room.value);
  auto left = hold_history(db, room, owned_since);
  if (!left)
    return left.error();
  left->erase_journal();
  sql::erase_usage_total(db, room);
  db.change("DELETE FROM turns WHERE room = $1", room.value);
  db.change("UPDATE histories SET last_turn = 0, last_seq = 0, doomed = NULL WHERE room = $1",
            room.value);
  return {};
}

Result<Doom> doom_history(sql::Connection& db, const RoomId& room, etcd::Revision owned_since) {
  if (const auto held = hold_history(db, room, owned_since); !held)
    return held.error();
  const auto row = db.query(
      "UPDATE histories SET doomed = txid_current() WHERE room = $1 RETURNING doomed", room.value);
  row->next();
  return Doom{room, row->number(0)};
}

std::vector<Doom> doomed_histories(sql::Connection& db) {
  std::vector<Doom> dooms;
  for (auto rows = db.query("SELECT room, doomed FROM histories WHERE doomed IS NOT NULL");
       rows->next();)
    dooms.push_back({{rows->text(0)}, rows->number(1)});
  return dooms;
}

void erase_history(sql::Connection& db, const Doom& doom) {
  const auto row = db.query(
      "DELETE FROM histories WHERE room = $1 AND doomed = $2 RETURNING last_turn, last_seq",
      doom.room.value, doom.mark);
  if (!row->next())
    return;
  sql::History{db, doom.room, *row}.erase_journal();
  sql::erase_usage_total(db, doom.room);
}

} // namespace roomhost::postgres
