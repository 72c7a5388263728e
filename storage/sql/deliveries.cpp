#include <roomhost/storage/sql/deliveries.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/random.hpp>
#include <roomhost/messages/read_time.hpp>

namespace roomhost::sql {
namespace {

/// Rooms share the connection, so no job may be long.
constexpr std::uint64_t deliveries_changed_at_once = 1000;

constexpr auto outline_members = std::to_array<std::string_view>(
    {"seq", "time", "turn", "type", "id", "status", "outcome", "usage"});

std::string outline_of(const JournalEntry& entry) {
  JsonObject outline;
  for (const auto key : outline_members)
    outline.add_if_present(key, entry.json[key]);
  return outline.add("erased", true).take();
}

/// From a row of `id, room, webhook_id, queued_at, failures, labels, entry`.
WebhookDelivery delivery_in(const Rows& row) {
  WebhookDelivery delivery{
      {row.number(0)}, {row.text(1)}, row.text(2), time_in(row, 3), row.number(4)};
  JsonObject data;
  for (const auto entry = Json::trusted(row.text(6)); const auto& member : entry.members())
    data.add(member);
  data.add("room", delivery.room.value).add("labels", JsonView{row.text(5)});
  delivery.data = data.json();
  return delivery;
}

Error round_under_way() {
  return {Errc::conflict, "another node is changing the deliveries", true};
}

/// Takes rows of `receiver, room` that were deleted, and makes the next of each due. Yields their
/// number.
std::size_t move_up(Connection& db, Rows& deleted, WallTime due) {
  std::vector<std::pair<std::string, std::string>> queues;
  while (deleted.next())
    queues.emplace_back(deleted.text(0), deleted.text(1));
  for (const auto& [receiver, room] : queues)
    db.change("UPDATE deliveries SET due_at = $3 WHERE due_at IS NULL AND id ="
              " (SELECT id FROM deliveries WHERE room = $2 AND receiver = $1"
              "  ORDER BY room, receiver, id LIMIT 1)",
              receiver, room, millis_of(due));
  return queues.size();
}

void record_outcomes(Connection& db, const OutboxRound& round) {
  for (const auto& [id, postponed] : round.postponed)
    db.change("UPDATE deliveries SET due_at = $2, failures = $3 WHERE id = $1", id.value,
              millis_of(postponed.until), postponed.failures);
  for (const auto id : round.finished)
    move_up(db,
            *db.query("DELETE FROM deliveries WHERE id = $1 RETURNING receiver, room", id.value),
            round.now);
}

void line_up_new_ones(Connection& db, const OutboxRound& round) {
  db.change("UPDATE deliveries SET due_at = CASE WHEN id = (SELECT id FROM deliveries AS same"
            "   WHERE same.room = deliveries.room AND same.receiver = $1"
            "   ORDER BY same.room, same.receiver, same.id LIMIT 1) THEN $2 END"
            " WHERE id IN (SELECT id FROM deliveries WHERE receiver = $1 AND due_at = 0"
            "   ORDER BY id LIMIT $3)",
            round.receiver.value, millis_of(round.now), deliveries_changed_at_once);
}

std::vector<WebhookDelivery> claim_due_ones(Connection& db, const OutboxRound& round) {
  std::vector<WebhookDelivery> claimed;
  for (const auto rows = db.query(
           "SELECT id, room, webhook_id, queued_at, failures, labels, coalesce((SELECT entry FROM"
           "   entries WHERE entries.room = deliveries.room AND entries.seq = deliveries.seq),"
           "   outline) FROM deliveries WHERE receiver = $1 AND due_at BETWEEN 1 AND $2"
           " ORDER BY due_at, id LIMIT $3",
           round.receiver.value, millis_of(round.now), round.wanted);
       rows->next();)
    claimed.push_back(delivery_in(*rows));
  for (const auto& delivery : claimed)
    db.change("UPDATE deliveries SET due_at = $2 WHERE id = $1", delivery.id.value,
              millis_of(round.claimed_until));
  return claimed;
}

} // namespace

void queue_deliveries(Connection& db, const RoomId& room, std::span<const JournalEntry> entries,
                      const std::map<std::string, std::string>& labels,
                      const Subscribers& subscribers) {
  if (subscribers.types.empty())
    return;
  std::string labels_text;
  append_json(labels_text, labels);
  std::uint64_t bytes_before = 0;
  for (const auto& entry : entries) {
    for (const auto& [receiver, types] : subscribers.types)
      if (types.contains(entry.type))
        db.change("INSERT INTO deliveries"
                  " (room, receiver, seq, written, webhook_id, queued_at, labels, outline) VALUES"
                  " ($1, $2, $3, (SELECT written FROM histories WHERE room = $1) + $4,"
                  "  $5, $6, $7, $8)",
                  room.value, receiver.value, entry.seq.value, bytes_before, new_token("msg"),
                  millis_of(read_time(entry.json["time"].string()).value_or(WallTime{})),
                  labels_text, outline_of(entry));
    bytes_before += entry.json.text().size();
  }
}

Seq oldest_spared(Connection& db, const RoomId& room) {
  const auto row = db.query("SELECT seq FROM deliveries WHERE room = $1 AND seq IS NOT NULL"
                            " AND written >= (SELECT written FROM histories WHERE room = $1) - $2"
                            " ORDER BY written LIMIT 1",
                            room.value, most_spared_bytes);
  return {row->next() ? row->number(0) : 0};
}

void detach_deliveries(Connection& db, const RoomId& room) {
  while (
      db.query("SELECT 1 FROM deliveries WHERE room = $1 AND seq IS NOT NULL LIMIT 1", room.value)
          ->next()) {
    // A round takes the same rows in another order.
    db.lock_deliveries();
    db.change("UPDATE deliveries SET seq = NULL WHERE id IN (SELECT id FROM deliveries"
              " WHERE room = $1 AND seq IS NOT NULL LIMIT $2)",
              room.value, deliveries_changed_at_once);
  }
}

Result<OutboxAnswer> run_round(Connection& db, const OutboxRound& round) {
  if (!db.try_lock_deliveries())
    return round_under_way();
  record_outcomes(db, round);
  line_up_new_ones(db, round);
  OutboxAnswer answer{claim_due_ones(db, round)};
  if (round.counts) {
    const auto row = db.query(
        "SELECT count(*) FROM (SELECT 1 FROM deliveries WHERE receiver = $1 LIMIT $2) AS some_rows",
        round.receiver.value, most_deliveries_counted);
    answer.pending = row->next() ? row->number(0) : 0;
  }
  return answer;
}

Result<std::size_t> sweep_deliveries(Connection& db, WallTime before) {
  if (!db.try_lock_deliveries())
    return round_under_way();
  return move_up(db,
                 *db.query("DELETE FROM deliveries WHERE queued_at < $1 AND id IN"
                           " (SELECT id FROM deliveries ORDER BY id LIMIT $2)"
                           " RETURNING receiver, room",
                           millis_of(before), deliveries_changed_at_once),
                 before);
}

} // namespace roomhost::sql
