#include <roomhost/storage/sql/history.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/storage/sql/deliveries.hpp>

#include <algorithm>

namespace roomhost::sql {
namespace {

constexpr std::uint64_t entries_dropped_at_once = 5000;

} // namespace

Result<void> History::append(const JournalWrite& write, std::size_t turns_kept,
                             const Subscribers& subscribers) {
  const auto fresh = std::find_if(write.entries.begin(), write.entries.end(),
                                  [&](const JournalEntry& entry) { return entry.seq > last_seq_; });
  auto last = last_seq_;
  for (auto entry = fresh; entry != write.entries.end(); ++entry)
    if (entry->seq != ++last)
      return Error{Errc::storage_failed, "the entries would leave a gap in the journal"};

  const std::span added{fresh, write.entries.end()};
  queue_deliveries(db_, {room_}, added, write.labels, subscribers);
  std::uint64_t bytes = 0;
  for (const auto& entry : added) {
    add(entry);
    bytes += entry.json.text().size();
  }
  if (std::exchange(last_seq_, last) != last)
    db_.change("UPDATE histories SET last_seq = $2, written = written + $3 WHERE room = $1", room_,
               last.value, bytes);
  bool closed_a_turn = false;
  for (const auto& state : write.states) {
    set_state(state);
    closed_a_turn = closed_a_turn || !state.state.present();
  }
  if (closed_a_turn)
    prune(turns_kept);
  return {};
}

void History::add(const JournalEntry& entry) {
  const auto text = entry.json.text();
  db_.change("INSERT INTO entries (room, seq, turn, size, entry) VALUES ($1, $2, $3, $4, $5)",
             room_, entry.seq.value, entry.turn.value, text.size(), text);
  if (entry.type == EntryType::turn_started)
    db_.change("UPDATE turns SET started_at = $3 WHERE room = $1 AND turn = $2", room_,
               entry.turn.value, entry.json["time"].string());
  if (entry.type == EntryType::turn_ended)
    db_.change("UPDATE turns SET ended_at = $3, outcome = coalesce(outcome, $4)"
               " WHERE room = $1 AND turn = $2",
               room_, entry.turn.value, entry.json["time"].string(),
               to_json(turn_outcome_in(entry.json)).take());
}

void History::set_state(const TurnState& state) {
  // The state of a turn that was pruned is dropped.
  if (state.state.present())
    return db_.change("INSERT INTO open_turns (room, turn, state)"
                      " SELECT room, turn, $3 FROM turns WHERE room = $1 AND turn = $2"
                      " ON CONFLICT (room, turn) DO UPDATE SET state = excluded.state",
                      room_, state.turn.value, state.state.text());
  db_.change("DELETE FROM open_turns WHERE room = $1 AND turn = $2", room_, state.turn.value);
  db_.change("UPDATE requests SET images = NULL"
             " WHERE room = $1 AND turn = $2 AND images IS NOT NULL",
             room_, state.turn.value);
}

void History::prune(std::size_t turns_kept) {
  const bool dropped_a_turn =
      db_.query("DELETE FROM turns WHERE room = $1 AND outcome IS NOT NULL"
                " AND turn <= (SELECT turn FROM turns WHERE room = $1 AND outcome IS NOT NULL"
                "   ORDER BY turn DESC LIMIT 1 OFFSET $2)"
                " AND turn NOT IN (SELECT turn FROM open_turns WHERE room = $1) RETURNING 1",
                room_, turns_kept)
          ->next();
  if (!dropped_a_turn)
    return;
  const auto needed = [&] {
    const auto row = db_.query("SELECT seq FROM entries WHERE room = $1 AND (SELECT 1 FROM turns"
                               " WHERE turns.room = $1 AND turns.turn = entries.turn) IS NOT NULL"
                               " ORDER BY seq LIMIT 1",
                               room_);
    return row->next() ? row->number(0) : last_seq_.value + 1;
  }();
  const auto owed = oldest_spared(db_, {room_});
  drop_entries_before({owed ? std::min(needed, owed.value) : needed});
}

Seq History::first_seq() {
  const auto row = db_.query("SELECT seq FROM entries WHERE room = $1 ORDER BY seq LIMIT 1", room_);
  return {std::min(row->next() ? row->number(0) : highest_number, last_seq_.value + 1)};
}

/// In steps, because a database that is long silent counts as gone.
void History::drop_entries_before(Seq end) {
  for (auto from = first_seq().value; from < end.value; from += entries_dropped_at_once)
    db_.query("DELETE FROM entries WHERE room = $1 AND seq >= $2 AND seq < $3", room_, from,
              std::min(from + entries_dropped_at_once, end.value))
        ->next();
}

/// `seq, size` in the page's direction, with one more than its limit.
std::unique_ptr<Rows> History::sizes(const JournalQuery& query) {
  const auto after = std::min(query.after, last_seq_).value;
  const auto upto =
      query.before ? std::min(query.before.value - 1, last_seq_.value) : last_seq_.value;
  const auto count = std::clamp<std::uint64_t>(query.limit, 1, highest_number - 1) + 1;
  if (!query.turn)
    return db_.query(query.before ? "SELECT seq, size FROM entries WHERE room = $1"
                                    " AND seq > $2 AND seq <= $3 ORDER BY seq DESC LIMIT $4"
                                  : "SELECT seq, size FROM entries WHERE room = $1"
                                    " AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4",
                     room_, after, upto, count);
  return db_.query(query.before ? "SELECT seq, size FROM entries WHERE room = $1 AND turn = $5"
                                  " AND seq > $2 AND seq <= $3 ORDER BY seq DESC LIMIT $4"
                                : "SELECT seq, size FROM entries WHERE room = $1 AND turn = $5"
                                  " AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4",
                   room_, after, upto, count, std::min(query.turn.value, highest_number));
}

/// Another node may write between these queries. So the page ends at the `last` that was read
/// before it, and `first` is read after it: no entry is then missing that the two do not explain.
JournalPage History::read_journal(const JournalQuery& query) {
  JournalPage page{.last = last_seq_};
  PageLimit limit{std::max<std::size_t>(query.limit, 1)};
  Seq near;
  Seq far;
  for (const auto rows = sizes(query); !page.next && rows->next();) {
    if (limit.take(rows->number(1)))
      far = {rows->number(0)};
    else
      page.next = far;
    near = near ? near : far;
  }
  if (near) {
    const auto [low, high] = std::minmax(near.value, far.value);
    const auto rows = query.turn
                          ? db_.query("SELECT entry FROM entries WHERE room = $1"
                                      " AND turn = $4 AND seq BETWEEN $2 AND $3 ORDER BY seq",
                                      room_, low, high, query.turn.value)
                          : db_.query("SELECT entry FROM entries WHERE room = $1"
                                      " AND seq BETWEEN $2 AND $3 ORDER BY seq",
                                      room_, low, high);
    while (rows->next())
      page.entries.push_back(journal_entry_in(Json::trusted(rows->text(0))));
  }
  page.first = first_seq();
  std::erase_if(page.entries, [&](const JournalEntry& entry) { return entry.seq < page.first; });
  return page;
}

void History::erase_journal() {
  detach_deliveries(db_, {room_});
  drop_entries_before({last_seq_.value + 1});
  db_.change("UPDATE requests SET prompt = NULL, images = NULL WHERE room = $1"
             " AND turn IN (SELECT turn FROM turns WHERE room = $1 AND outcome IS NOT NULL)",
             room_);
}

} // namespace roomhost::sql
