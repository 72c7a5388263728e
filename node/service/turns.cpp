#include <roomhost/node/service/turns.hpp>

#include <roomhost/messages/to_json.hpp>

namespace roomhost::serve {
namespace {

TurnOutcome failed_turn(TurnId turn, Error cause) {
  return {.turn = turn, .status = TurnStatus::failed, .error = std::move(cause)};
}

} // namespace

void Turns::submit(TurnSubmission submission, Handler<void> done) {
  const auto waiting = std::make_shared<TurnSubmission>(std::move(submission));
  changes_.run(waiting->room, std::move(done), [this, waiting](const Handler<void>& then) {
    // While it waited, its room may have been deleted, or even made again for someone else.
    if (waiting->grant.stop_requested())
      return then(no_such_room(waiting->room));
    store_.number_turn(waiting->room, waiting->idempotency,
                       [this, waiting, then](const Result<NumberedTurn>& numbered) {
                         if (!numbered)
                           return then(numbered.error());
                         const Key key{waiting->room, numbered->stored.turn};
                         if (numbered->joined)
                           join(key, numbered->stored, *waiting, then);
                         else
                           begin(key, std::move(*waiting), then);
                       });
  });
}

void Turns::begin(const Key& key, TurnSubmission submission, Handler<void> done) {
  unfinished_[key] = {{std::move(submission.follower)}, std::move(done)};
  EventSink on_events = [this, key](const std::vector<Event>& events, const auto& more) {
    relay(key, events);
    more();
  };
  host_.turn(key.first, {std::move(submission.prompt), key.second, std::move(on_events)},
             [this, key](Result<TurnOutcome> outcome) { finish(key, std::move(outcome)); });
  // The host answers in order, so a refusal comes before this does.
  host_.status(key.first, [this, key](const Result<RoomStatus>&) { accept(key); });
}

void Turns::join(const Key& key, const StoredTurn& stored, const TurnSubmission& submission,
                 const Handler<void>& done) {
  submission.follower->accepted(key.second);
  if (const auto found = unfinished_.find(key); found != unfinished_.end()) {
    std::erase_if(found->second.followers, [](const auto& each) { return each->gone(); });
    found->second.followers.push_back(submission.follower);
  } else {
    submission.follower->ended({}, shown(key.first, stored));
  }
  done({});
}

void Turns::accept(const Key& key) {
  const auto found = unfinished_.find(key);
  if (found == unfinished_.end() || !found->second.verdict)
    return;
  found->second.followers.front()->accepted(key.second);
  std::exchange(found->second.verdict, nullptr)({});
}

void Turns::relay(const Key& key, const std::vector<Event>& events) {
  accept(key);
  const auto found = unfinished_.find(key);
  if (found == unfinished_.end())
    return;
  auto& turn = found->second;
  for (const auto& event : events) {
    turn.generation = event.generation;
    turn.started = turn.started || std::holds_alternative<event::TurnStarted>(event.body);
    if (!std::holds_alternative<event::TurnEnded>(event.body))
      for (const auto& follower : turn.followers)
        follower->event(event);
  }
}

void Turns::finish(const Key& key, Result<TurnOutcome> outcome) {
  if (auto& verdict = unfinished_.at(key).verdict; verdict && !outcome) {
    store_.forget_turn(key.first, key.second,
                       [this, key, refusal = outcome.error(),
                        refuse = std::exchange(verdict, nullptr)](const Result<void>&) {
                         refuse(refusal);
                         forget(key);
                       });
    return;
  }
  accept(key);
  const auto final = outcome ? std::move(*outcome) : failed_turn(key.second, outcome.error());
  // The host does not wait for a slow save, but an answer must. Saving twice writes only once.
  store_.save_turn(key.first, final, [this, key, final](const Result<void>& saved) {
    const auto json = saved ? to_json(final).json() : unstored_json(final);
    const auto& turn = unfinished_.at(key);
    for (const auto& follower : turn.followers)
      follower->ended(turn.generation, json);
    forget(key);
  });
}

void Turns::forget(const Key& key) {
  unfinished_.erase(key);
  if (quiet_ && unfinished_.empty())
    std::exchange(quiet_, nullptr)();
}

bool Turns::any_unfinished(const RoomId& room) const {
  const auto first = unfinished_.lower_bound({room, TurnId{}});
  return first != unfinished_.end() && first->first.first == room;
}

void Turns::when_quiet(std::function<void()> quiet) {
  if (unfinished_.empty())
    quiet();
  else
    quiet_ = std::move(quiet);
}

void Turns::read(const RoomId& room, TurnId newest, PageLimit limit, Handler<TurnPage> done) {
  store_.read_turns(room, newest, limit,
                    [this, room, done = std::move(done)](Result<TurnPage> page) {
                      if (page)
                        for (auto& each : page->turns)
                          each.outcome = shown(room, each);
                      done(std::move(page));
                    });
}

Json Turns::shown(const RoomId& room, const StoredTurn& stored) const {
  if (stored.outcome.present())
    return stored.outcome;
  const auto found = unfinished_.find({room, stored.turn});
  if (found == unfinished_.end())
    return to_json(failed_turn(stored.turn, {Errc::storage_failed,
                                             "the turn ended, but its outcome could not be saved"}))
        .json();
  return JsonObject{}
      .add("turn", stored.turn)
      .add("status", found->second.started ? "running" : "queued")
      .json();
}

} // namespace roomhost::serve
