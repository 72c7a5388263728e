#include <roomhost/storage/retrying_store.hpp>

#include <roomhost/messages/backoff.hpp>
#include <roomhost/messages/to_json.hpp>

namespace roomhost {
namespace {

constexpr Backoff pauses_between_saves{Millis{100}, Millis{2000}};

/// After any other failure the room is gone, or is no longer this node's.
bool worth_retrying(const Result<void>& saved) {
  return !saved && saved.error().code == Errc::storage_failed;
}

} // namespace

void RetryingStore::save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) {
  const auto conclude = [this, key = Key{room, outcome.turn},
                         whole = std::make_shared<const TurnOutcome>(outcome),
                         done = std::move(done)](const Result<void>& saved) {
    if (worth_retrying(saved))
      keep(key, *whole);
    else
      drop(key);
    done(saved);
  };
  inner_->save_turn(std::move(room), std::move(outcome), conclude);
}

void RetryingStore::keep(const Key& key, TurnOutcome outcome) {
  if (unstored_.contains(key) || unstored_.size() >= bounds_.outcomes)
    return;
  if (text_bytes_ + outcome.text.size() > bounds_.text_bytes) {
    std::string{}.swap(outcome.text);
    if (!outcome.error)
      outcome.error = Error{Errc::storage_failed, "the turn's text could not be saved"};
  }
  text_bytes_ += outcome.text.size();
  unstored_.emplace(key, std::move(outcome));
  if (!std::exchange(retrying_, true))
    retry_later(1);
}

void RetryingStore::drop(const Key& key) {
  if (const auto dropped = unstored_.extract(key))
    text_bytes_ -= dropped.mapped().text.size();
}

void RetryingStore::retry_later(unsigned failures) {
  pause_.set(pauses_between_saves.after(failures), [this, failures] {
    retry([this, failures](std::size_t left) {
      retrying_ = left > 0;
      if (retrying_)
        retry_later(failures + 1);
    });
  });
}

void RetryingStore::retry(const std::function<void(std::size_t)>& done) {
  retry_after({}, done);
}

/// One at a time, so that they are not all copied at once.
void RetryingStore::retry_after(const Key& last, const std::function<void(std::size_t)>& done) {
  const auto next = unstored_.upper_bound(last);
  if (next == unstored_.end())
    return done(unstored_.size());
  inner_->save_turn(next->first.first, next->second,
                    [this, key = next->first, done](const Result<void>& saved) {
                      if (!worth_retrying(saved))
                        drop(key);
                      retry_after(key, done);
                    });
}

bool RetryingStore::has_unstored(const RoomId& room) const {
  const auto first = unstored_.lower_bound({room, TurnId{}});
  return first != unstored_.end() && first->first.first == room;
}

void RetryingStore::fill_in(const RoomId& room, StoredTurn& turn) const {
  if (turn.outcome.present())
    return;
  if (const auto kept = unstored_.find({room, turn.turn}); kept != unstored_.end())
    turn.outcome = to_json(kept->second).add("stored", false).json();
}

Handler<NumberedTurn> RetryingStore::filling_in(RoomId room, Handler<NumberedTurn> done) const {
  return [this, room = std::move(room), done = std::move(done)](Result<NumberedTurn> numbered) {
    if (numbered)
      fill_in(room, numbered->stored);
    done(std::move(numbered));
  };
}

void RetryingStore::find_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) {
  inner_->find_turn(room, std::move(idempotency), filling_in(room, std::move(done)));
}

void RetryingStore::number_turn(RoomId room, NewTurn turn, Handler<NumberedTurn> done) {
  inner_->number_turn(room, std::move(turn), filling_in(room, std::move(done)));
}

void RetryingStore::read_turns(RoomId room, TurnId newest, PageLimit limit,
                               Handler<TurnPage> done) {
  const auto complete = [this, room, limit, done = std::move(done)](Result<TurnPage> read) mutable {
    if (!read)
      return done(read.error());
    TurnPage page{.next = read->next};
    for (auto& turn : read->turns) {
      fill_in(room, turn);
      if (!page.add(std::move(turn), limit))
        break;
    }
    done(std::move(page));
  };
  inner_->read_turns(std::move(room), newest, limit, complete);
}

void RetryingStore::delete_room(RoomId room, Handler<void> done) {
  inner_->delete_room(room, [this, room, done = std::move(done)](const Result<void>& erased) {
    while (erased && has_unstored(room))
      drop(Key{unstored_.lower_bound({room, TurnId{}})->first});
    done(erased);
  });
}

} // namespace roomhost
