#include <roomhost/storage/sql/history_store.hpp>

#include <roomhost/storage/sql/deliveries.hpp>

namespace roomhost::sql {

void HistoryStore::find_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) {
  yield(std::move(room), Access::read, std::move(done),
        [idempotency](History& history) { return history.find_turn(idempotency); });
}

void HistoryStore::number_turn(RoomId room, NewTurn turn, Handler<NumberedTurn> done) {
  yield(std::move(room), Access::write, std::move(done),
        [turn = std::move(turn)](History& history) { return history.number_turn(turn); });
}

void HistoryStore::save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) {
  auto save = [outcome = std::move(outcome), kept = turns_kept_](History& history) {
    return history.save_turn(outcome, kept);
  };
  with_history(std::move(room), Access::write, std::move(save), std::move(done));
}

void HistoryStore::read_turns(RoomId room, TurnId newest, PageLimit limit, Handler<TurnPage> done) {
  // As in every store, a room that is not there has no turns.
  Handler<TurnPage> answer = [done = std::move(done)](Result<TurnPage> page) {
    done(page || page.error().code != Errc::not_found ? std::move(page) : TurnPage{});
  };
  yield(std::move(room), Access::read, std::move(answer),
        [newest, limit](History& history) { return history.read_turns(newest, limit); });
}

/// It counts as a write, so that no earlier writer can add to what it yields.
void HistoryStore::open_journal(RoomId room, Handler<JournalHead> done) {
  yield(std::move(room), Access::write, std::move(done),
        [](History& history) { return history.head(); });
}

void HistoryStore::append(RoomId room, JournalWrite write, Handler<void> done) {
  const auto told = subscribers();
  const auto is_wanted = [&](const JournalEntry& entry) {
    return std::ranges::any_of(told->types,
                               [&](const auto& each) { return each.second.contains(entry.type); });
  };
  if (std::ranges::any_of(write.entries, is_wanted))
    done = [told, done = std::move(done)](const Result<void>& stored) {
      done(stored);
      told->on_queued();
    };
  auto add = [write = std::move(write), kept = turns_kept_, told](History& history) {
    return history.append(write, kept, *told);
  };
  with_history(std::move(room), Access::write, std::move(add), std::move(done));
}

void HistoryStore::read_journal(RoomId room, JournalQuery query, Handler<JournalPage> done) {
  yield(std::move(room), Access::read, std::move(done),
        [query](History& history) { return history.read_journal(query); });
}

void HistoryStore::erase_journal(RoomId room, Handler<void> done) {
  const auto erase = [](History& history) {
    history.erase_journal();
    return Result<void>{};
  };
  with_history(std::move(room), Access::erase, erase, std::move(done));
}

void HistoryStore::read_usage(RoomId room, Handler<Usage> done) {
  yield(std::move(room), Access::read, std::move(done),
        [](History& history) { return history.usage(); });
}

void HistoryStore::count_usage(RoomId room, UsageRecord record, Handler<void> done) {
  auto count = [record = std::move(record)](History& history) {
    history.count_usage(record);
    return Result<void>{};
  };
  with_history(std::move(room), Access::write, std::move(count), std::move(done));
}

void HistoryStore::read_rows(usage_rows::Range range, Handler<usage_rows::Rows> done) {
  common_jobs().submit(std::move(done), [range = std::move(range)](Connection& db) {
    return read_usage_rows(db, range, rows_read_at_once);
  });
}

void HistoryStore::erase_rows(usage_rows::Range range, Handler<void> done) {
  common_jobs().submit(std::move(done), [range = std::move(range)](Connection& db) {
    erase_usage_rows(db, range);
    return Result<void>{};
  });
}

void HistoryStore::subscribe(Subscribers subscribers) {
  const std::lock_guard lock{subscribers_mutex_};
  subscribers_ = std::make_shared<const Subscribers>(std::move(subscribers));
}

std::shared_ptr<const Subscribers> HistoryStore::subscribers() {
  const std::lock_guard lock{subscribers_mutex_};
  return subscribers_;
}

void HistoryStore::exchange(OutboxRound round, Handler<OutboxAnswer> done) {
  common_jobs().submit(std::move(done),
                       [round = std::move(round)](Connection& db) { return run_round(db, round); });
}

void HistoryStore::sweep(WallTime before, Handler<std::size_t> done) {
  common_jobs().submit(std::move(done),
                       [before](Connection& db) { return sweep_deliveries(db, before); });
}

} // namespace roomhost::sql
