#include <roomhost/node/service/turn_history.hpp>

#include <roomhost/messages/to_json.hpp>

#include <algorithm>

namespace roomhost::serve {
namespace {

Json unfinished_json(TurnId turn, bool running) {
  return JsonObject{}.add("turn", turn).add("status", running ? "running" : "queued").json();
}

/// The status is from before the read, so a turn that it has seen end will get no outcome.
Json unfinished_json(TurnId turn, const RoomStatus& status) {
  const auto& queued = status.queued_turns;
  const bool running = turn == status.active_turn;
  if (!running && turn <= status.last_turn &&
      std::find(queued.begin(), queued.end(), turn) == queued.end())
    return to_json(unsaved_turn(turn)).json();
  return unfinished_json(turn, running);
}

Json with_details(JsonView outcome, JsonView details) {
  JsonObject whole;
  for (const auto& part : {outcome, details})
    for (const auto& member : part.members())
      whole.add(member);
  return whole.json();
}

} // namespace

Error needs_database(Errc code, std::string_view what) {
  return {code, std::string{what} +
                    " needs a database in a cluster: start every node with --database URL"};
}

void TurnHistory::read(const RoomId& room, TurnId newest, PageLimit limit, Handler<TurnPage> done) {
  // The journal knows how far a turn has come also while no host has it.
  if (journal() != nullptr)
    return store_.read_turns(room, newest, limit, [done = std::move(done)](Result<TurnPage> page) {
      if (page)
        for (auto& each : page->turns)
          each.outcome =
              with_details(each.outcome.present()
                               ? each.outcome
                               : unfinished_json(each.turn, each.details["startedAt"].present()),
                           each.details);
      done(std::move(page));
    });
  host_.status(room, [=, this, done = std::move(done)](const Result<RoomStatus>& status) {
    store_.read_turns(room, newest, limit, [status, done](Result<TurnPage> page) {
      if (page)
        for (auto& each : page->turns)
          if (!each.outcome.present())
            each.outcome = unfinished_json(each.turn, status ? *status : RoomStatus{});
      done(std::move(page));
    });
  });
}

void TurnHistory::confirm(const RoomId& room, const TurnOutcome& outcome,
                          std::function<void(Json)> done) {
  if (outcome.stored && journal() == nullptr)
    return done(to_json(outcome).json());
  const auto judge = [this, outcome, waiting = confirming_.insert(room),
                      done = std::move(done)](const Result<TurnPage>& page) {
    const auto found = page && !page->turns.empty() && page->turns.front().turn == outcome.turn
                           ? page->turns.front()
                           : StoredTurn{};
    const bool saved = found.outcome.present() && !found.outcome["stored"].is_false();
    confirming_.erase(waiting);
    done(with_details(saved ? found.outcome : to_json(outcome).json(), found.details));
    if (confirmed_)
      when_confirmed(std::exchange(confirmed_, nullptr));
  };
  // A room's calls complete in order, so this one does after the save.
  store_.read_turns(room, outcome.turn, PageLimit{1}, judge);
}

void TurnHistory::when_confirmed(std::function<void()> done) {
  if (confirming_.empty())
    done();
  else
    confirmed_ = std::move(done);
}

} // namespace roomhost::serve
