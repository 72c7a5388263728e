#pragma once

#include <roomhost/storage/sql/usage_table.hpp>
#include <roomhost/storage/store.hpp>

namespace roomhost::sql {

/// One room's turns, journal and usage, during one transaction. A method that gives an error has
/// changed nothing. Both databases have these tables:
///
///     histories    the room's last turn, last seq and bytes written, which outlive what they count
///     turns        each turn's key, outcome and times
///     requests     its prompt, which may be large and so is apart from all that is rewritten
///     open_turns   its state, while it is open
///     entries      the journal, with each entry's size, so that a page reads only what fits
class History {
public:
  /// From a row of `last_turn, last_seq`.
  History(Connection& db, const RoomId& room, const Rows& row)
      : db_{db}, room_{room.value}, last_turn_{row.number(0)}, last_seq_{row.number(1)} {}

  /// Nothing if there is no such room.
  static std::optional<History> find(Connection& db, const RoomId& room);

  // In history_turns.cpp.
  Result<NumberedTurn> find_turn(const Idempotency& idempotency);
  Result<NumberedTurn> number_turn(const NewTurn& turn);
  /// Undoes the `number_turn` that gave that number, if it happened. No other may have followed.
  void take_back(TurnId turn);
  Result<void> save_turn(const TurnOutcome& outcome, std::size_t turns_kept);
  TurnPage read_turns(TurnId newest, PageLimit limit);
  JournalHead head();

  // In history_journal.cpp.
  Result<void> append(const JournalWrite& write, std::size_t turns_kept,
                      const Subscribers& subscribers);
  JournalPage read_journal(const JournalQuery& query);
  void erase_journal();

  void count_usage(const UsageRecord& record) { sql::count_usage(db_, {room_}, record); }
  Usage usage() {
    return Tally{JsonView{read_usage_row(db_, usage_rows::total_key({room_}))}}.usage();
  }

private:
  void set_last_turn(TurnId turn);
  void add(const JournalEntry& entry);
  void set_state(const TurnState& state);
  void prune(std::size_t turns_kept);
  Seq first_seq();
  void drop_entries_before(Seq end);
  std::unique_ptr<Rows> sizes(const JournalQuery& query);

  Connection& db_;
  std::string room_;
  TurnId last_turn_;
  Seq last_seq_;
};

std::vector<RoomId> rooms_with_open_turns(Connection& db);

} // namespace roomhost::sql
