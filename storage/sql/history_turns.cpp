#include <roomhost/storage/sql/history.hpp>

#include <roomhost/messages/to_json.hpp>

namespace roomhost::sql {
namespace {

/// PostgreSQL sends all that a query finds, and a turn may be large.
constexpr std::uint64_t turns_read_at_once = 16;

/// Absent for NULL.
Json json_in(const Rows& row, int column) {
  auto text = row.text(column);
  return text.empty() ? Json{} : Json::trusted(std::move(text));
}

/// From a row that begins with `turn, outcome, key_hash, request_hash`.
StoredTurn turn_in(const Rows& row) {
  auto outcome = Json::parse(row.text(1));
  return {TurnId{row.number(0)}, outcome ? *outcome : Json{}, {row.text(2), row.text(3)}};
}

/// From a row that goes on with `prompt, metadata, queued_at, started_at, ended_at`.
Json details_in(const Rows& row) {
  JsonObject details;
  details.add_if_present("prompt", json_in(row, 4)).add_if_present("metadata", json_in(row, 5));
  if (row.number(6) != 0)
    details.add("queuedAt", rfc3339(time_in(row, 6)));
  for (const auto& [name, column] : {std::pair{"startedAt", 7}, {"endedAt", 8}})
    if (const auto time = row.text(column); !time.empty())
      details.add(name, time);
  return details.json();
}

/// From a row that goes on with `prompt, metadata, queued_at, resumes, images, state`.
OpenTurn open_turn_in(const Rows& row) {
  OpenTurn open{.stored = turn_in(row), .state = json_in(row, 9)};
  open.request = {open.stored.idempotency, Prompt{json_in(row, 4).string()}, json_in(row, 5),
                  time_in(row, 6), row.number(7) != 0};
  const auto images = json_in(row, 8);
  for (const auto& image : images.elements())
    open.request.prompt.images.push_back({image["data"].string(), image["mimeType"].string()});
  return open;
}

/// Empty if there are none.
std::string images_as_json(const std::vector<Image>& images) {
  JsonArray all;
  for (const auto& image : images)
    all.add(JsonObject{}.add("mimeType", image.mime_type).add("data", image.data));
  return all.empty() ? std::string{} : all.take();
}

} // namespace

std::vector<RoomId> rooms_with_open_turns(Connection& db) {
  std::vector<RoomId> rooms;
  for (auto rows = db.query("SELECT DISTINCT room FROM open_turns ORDER BY room"); rows->next();)
    rooms.push_back({rows->text(0)});
  return rooms;
}

std::optional<History> History::find(Connection& db, const RoomId& room) {
  const auto row =
      db.query("SELECT last_turn, last_seq FROM histories WHERE room = $1", room.value);
  if (!row->next())
    return std::nullopt;
  return History{db, room, *row};
}

Result<NumberedTurn> History::find_turn(const Idempotency& idempotency) {
  if (idempotency.key.empty())
    return no_such("turn");
  const auto same = db_.query("SELECT turn, outcome, key_hash, request_hash FROM turns"
                              " WHERE room = $1 AND key_hash = $2",
                              room_, idempotency.key);
  if (!same->next())
    return no_such("turn");
  if (same->text(3) != idempotency.request)
    return reused_idempotency_key();
  return NumberedTurn{turn_in(*same), true};
}

Result<NumberedTurn> History::number_turn(const NewTurn& turn) {
  if (auto same = find_turn(turn.idempotency); same || same.error().code != Errc::not_found)
    return same;
  set_last_turn({last_turn_.value + 1});
  const auto number = last_turn_.value;
  db_.change("INSERT INTO turns (room, turn, key_hash, request_hash) VALUES ($1, $2, $3, $4)",
             room_, number, null_if_empty(turn.idempotency.key), turn.idempotency.request);
  std::string prompt;
  append_json(prompt, std::string_view{turn.prompt.text});
  db_.change("INSERT INTO requests (room, turn, queued_at, resumes, metadata, prompt, images)"
             " VALUES ($1, $2, $3, $4, $5, $6, $7)",
             room_, number, millis_of(turn.queued_at), std::uint64_t{turn.resumes},
             null_if_empty(turn.metadata.text()), prompt,
             null_if_empty(images_as_json(turn.prompt.images)));
  db_.change("INSERT INTO open_turns (room, turn) VALUES ($1, $2)", room_, number);
  return NumberedTurn{{last_turn_}};
}

void History::take_back(TurnId turn) {
  if (last_turn_ != turn)
    return;
  db_.change("DELETE FROM turns WHERE room = $1 AND turn = $2", room_, turn.value);
  set_last_turn({turn.value - 1});
}

void History::set_last_turn(TurnId turn) {
  last_turn_ = turn;
  db_.change("UPDATE histories SET last_turn = $2 WHERE room = $1", room_, turn.value);
}

/// A turn that its `turn.ended` has closed may be pruned already, which is no failure.
Result<void> History::save_turn(const TurnOutcome& outcome, std::size_t turns_kept) {
  if (!outcome.turn || outcome.turn > last_turn_)
    return no_such("turn");
  db_.change("UPDATE turns SET outcome = $3 WHERE room = $1 AND turn = $2", room_,
             outcome.turn.value, to_json(outcome).take());
  prune(turns_kept);
  return {};
}

TurnPage History::read_turns(TurnId newest, PageLimit limit) {
  TurnPage page;
  for (auto from = newest ? std::min(newest, last_turn_) : last_turn_;;) {
    // One more than fits tells where the next page begins.
    const auto asked = std::min<std::uint64_t>(limit.items_left(), turns_read_at_once - 1) + 1;
    const auto rows =
        db_.query("SELECT turn, outcome, key_hash, request_hash, prompt, metadata, queued_at,"
                  " started_at, ended_at FROM turns LEFT JOIN requests USING (room, turn)"
                  " WHERE room = $1 AND turn <= $2 ORDER BY turn DESC LIMIT $3",
                  room_, from.value, asked);
    for (std::uint64_t read = 0; read < asked; ++read) {
      if (!rows->next())
        return page;
      auto turn = turn_in(*rows);
      turn.details = details_in(*rows);
      from = {turn.turn.value - 1};
      if (!page.add(std::move(turn), limit))
        return page;
    }
  }
}

JournalHead History::head() {
  JournalHead head{last_seq_};
  const auto rows = db_.query(
      "SELECT turn, outcome, key_hash, request_hash, prompt, metadata, queued_at, resumes, images,"
      " state FROM open_turns LEFT JOIN turns USING (room, turn)"
      " LEFT JOIN requests USING (room, turn) WHERE room = $1 ORDER BY turn",
      room_);
  while (rows->next())
    head.open.push_back(open_turn_in(*rows));
  return head;
}

} // namespace roomhost::sql
