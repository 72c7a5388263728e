#include <roomhost/testkit/fakes/ledger.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/testkit/failure.hpp>

namespace roomhost::testkit {

void FakeLedger::save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) {
  actions_.add(room, "save turn", std::move(done), [=, this]() -> Result<void> {
    auto& turns = rooms_[room].turns;
    if (outcome.turn.value > turns.size())
      return Error{Errc::not_found, "there is no such turn"};
    turns[outcome.turn.value - 1].outcome = to_json(outcome).json();
    return {};
  });
}

Result<NumberedTurn> FakeLedger::find(const RoomId& room, const Idempotency& idempotency) {
  for (const auto& turn : rooms_[room].turns) {
    if (idempotency.key.empty() || turn.idempotency.key != idempotency.key)
      continue;
    if (turn.idempotency.request != idempotency.request)
      return reused_idempotency_key();
    return NumberedTurn{turn, true};
  }
  return Error{Errc::not_found, "there is no such turn"};
}

void FakeLedger::find_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) {
  actions_.add(room, "find turn", std::move(done), [=, this] { return find(room, idempotency); });
}

void FakeLedger::number_turn(RoomId room, NewTurn turn, Handler<NumberedTurn> done) {
  actions_.add(room, "number turn", std::move(done), [=, this]() -> Result<NumberedTurn> {
    const auto& idempotency = turn.idempotency;
    if (auto same = find(room, idempotency); same || same.error().code != Errc::not_found)
      return same;
    auto& turns = rooms_[room].turns;
    turns.push_back({{turns.size() + 1}, {}, idempotency});
    if (journals_)
      rooms_[room].open[turns.back().turn].request = turn;
    return NumberedTurn{turns.back()};
  });
}

void FakeLedger::replace_last_error(RoomId room, std::optional<Error> error, Handler<void> done) {
  actions_.add(room, "save error", std::move(done), [=, this] {
    rooms_[room].last_error = error;
    return Result<void>{};
  });
}

void FakeLedger::delete_room(RoomId room, Handler<void> done) {
  actions_.add(room, "delete room", std::move(done), [=, this] {
    rooms_.erase(room);
    return Result<void>{};
  });
}

void FakeLedger::open_journal(RoomId room, Handler<JournalHead> done) {
  actions_.add(room, "open journal", std::move(done), [=, this] {
    auto& kept = rooms_[room];
    JournalHead head{kept.last};
    for (const auto& [turn, open] : kept.open)
      head.open.push_back({kept.turns.at(turn.value - 1), open.request, open.state});
    return head;
  });
}

void FakeLedger::append(RoomId room, JournalWrite write, Handler<void> done) {
  actions_.add(room, "append", std::move(done), [=, this] {
    auto& kept = rooms_[room];
    for (const auto& entry : write.entries) {
      if (entry.seq <= kept.last)
        continue;
      if (entry.seq != ++kept.last)
        throw Failure{"J1: a write leaves a gap in the journal"};
      kept.entries.push_back(entry);
      if (!entry.turn)
        continue;
      if (auto& outcome = kept.turns.at(entry.turn.value - 1).outcome;
          entry.type == EntryType::turn_ended && !outcome.present())
        outcome = to_json(turn_outcome_in(entry.json)).json();
    }
    for (const auto& [turn, state] : write.states) {
      if (state.present())
        kept.open[turn].state = state;
      else
        kept.open.erase(turn);
    }
    return Result<void>{};
  });
}

void FakeLedger::read_journal(RoomId room, JournalQuery query, Handler<JournalPage> done) {
  actions_.add(room, "read journal", std::move(done), [=, this] {
    const auto& kept = rooms_[room];
    JournalPage page{.first = {kept.last.value - kept.entries.size() + 1}, .last = kept.last};
    auto& found = page.entries;
    std::copy_if(kept.entries.begin(), kept.entries.end(), std::back_inserter(found),
                 [&](const auto& entry) {
                   return entry.seq > query.after && (!query.before || entry.seq < query.before) &&
                          (!query.turn || entry.turn == query.turn);
                 });
    if (const auto spare = std::ssize(found) - static_cast<std::ptrdiff_t>(query.limit);
        spare > 0) {
      const auto from = query.before ? found.begin() : found.end() - spare;
      found.erase(from, from + spare);
      page.next = (query.before ? found.front() : found.back()).seq;
    }
    return page;
  });
}

void FakeLedger::erase_journal(RoomId room, Handler<void> done) {
  actions_.add(room, "erase journal", std::move(done), [=, this] {
    rooms_[room].entries.clear();
    return Result<void>{};
  });
}

Usage FakeLedger::Room::total() const {
  Usage sum;
  for (const auto& [id, record] : usage)
    sum += record.usage;
  return sum;
}

void FakeLedger::record_usage(RoomId room, UsageRecord record, Handler<void> done) {
  actions_.add(room, "record usage", std::move(done), [=, this] {
    rooms_[room].usage[record.id] = record;
    return Result<void>{};
  });
}

void FakeLedger::read_usage(RoomId room, Handler<Usage> done) {
  actions_.add(room, "read usage", std::move(done), [=, this] { return rooms_[room].total(); });
}

} // namespace roomhost::testkit
