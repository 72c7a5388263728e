#include <roomhost/actors/room/turn_queue.hpp>

#include <roomhost/actors/turn.hpp>
#include <roomhost/transport/ledger.hpp>

#include <algorithm>

namespace roomhost {
namespace {

/// Without a ledger, a retry finds this many of a room's ended turns.
constexpr std::size_t keyed_turns_kept = 100;

} // namespace

void TurnQueue::abandon() {
  for (const auto& turn : turns_) {
    caf::anon_send(turn.actor, msg::Close{});
    remember(turn.idempotency, interrupted_by_crash(turn.id));
  }
}

void TurnQueue::describe(RoomStatus& status) const {
  for (const auto& turn : turns_) {
    if (turn.stage == Stage::active)
      status.active_turn = turn.id;
    else
      status.queued_turns.push_back(turn.id);
  }
}

Result<void> TurnQueue::has_room(TurnId id) const {
  const auto& settings = room_.settings();
  if (!settings.agent)
    return Error{Errc::invalid_request, "the room has no agent, so it takes no turns"};
  if (std::any_of(turns_.begin(), turns_.end(), [&](const Entry& each) { return each.id == id; }))
    return Error{Errc::invalid_request, "a turn with this number has not ended"};
  if (turns_.size() - count(Stage::active) >= settings.limits.queued_turns)
    return over_limit(Errc::at_capacity, "the room has too many queued turns", settings.limits,
                      &Limits::queued_turns);
  return {};
}

void TurnQueue::add(TurnId id, msg::Turn& turn, Idempotency idempotency,
                    Promise<TurnOutcome> done) {
  room_.record.turn = std::max(room_.record.turn, id);
  auto actor = spawn_turn(room_.actor.system(), {room_.world, room_.actor.handle<msg::Supervisor>(),
                                                 room_.feed, room_.id, id, std::move(turn.prompt)});
  room_.actor.monitor(actor.address());
  turns_.push_back({id, std::move(idempotency), {}, std::move(actor)});
  add_waiter(turns_.back(), turn, std::move(done));
}

bool TurnQueue::join(const msg::Turn& turn, const Idempotency& idempotency,
                     Promise<TurnOutcome>& done) {
  const auto found = std::find_if(turns_.begin(), turns_.end(), [&](const Entry& each) {
    return !idempotency.key.empty() && each.idempotency.key == idempotency.key;
  });
  if (found == turns_.end())
    return false;
  if (found->idempotency.request == idempotency.request)
    add_waiter(*found, turn, std::move(done));
  else
    done.answer(reused_idempotency_key());
  return true;
}

void TurnQueue::add_waiter(Entry& entry, const msg::Turn& turn, Promise<TurnOutcome> done) const {
  room_.actor.tell(turn.submitter,
                   msg::TurnAccepted{turn.ticket, entry.id, !entry.waiters.empty()});
  if (turn.observer)
    room_.actor.tell(entry.actor, msg::Watch{room_.id, turn.ticket, turn.observer, {}, entry.id});
  entry.waiters.push_back({turn.ticket, std::move(done), turn.observer.address()});
}

void TurnQueue::begin_next(RoomGeneration& generation) {
  auto& turn = *std::find_if(turns_.begin(), turns_.end(),
                             [](const Entry& each) { return each.stage == Stage::queued; });
  if (!generation.agent())
    return abort(turn, Error{Errc::invalid_request, "the room no longer has an agent"});
  turn.stage = Stage::active;
  room_.actor.tell(turn.actor, msg::BeginTurn{room_.record.generation, generation.agent(),
                                              generation.settings()});
  room_.actor.tell(std::exchange(latest_, turn.actor), msg::Close{});
  latest_id_ = turn.id;
  generation.resources().adopt(turn.actor, "a turn", false);
  generation.tell_connections(msg::Revive{});
}

bool TurnQueue::cancel(TurnId turn, std::optional<Error> cause) {
  const auto found = std::find_if(turns_.begin(), turns_.end(), [&](const Entry& each) {
    return turn ? each.id == turn : each.stage == Stage::active;
  });
  if (found != turns_.end())
    abort(*found, std::move(cause));
  return found != turns_.end();
}

void TurnQueue::cancel_for(const Error& reason) {
  if (active())
    room_.actor.tell(latest_, msg::AbortTurn{room_.record.generation, std::nullopt, reason});
}

bool TurnQueue::leave(const Departure& departure) {
  for (auto& turn : turns_) {
    const auto found = std::find_if(turn.waiters.begin(), turn.waiters.end(), [&](auto& waiter) {
      return waiter.ticket == departure.ticket && waiter.done.asker() == departure.who;
    });
    if (found == turn.waiters.begin())
      return cancel(turn.id);
    if (found != turn.waiters.end()) {
      answer(*found, Error{Errc::cancelled, "no longer waiting; the turn goes on"});
      turn.waiters.erase(found);
      return true;
    }
  }
  return false;
}

void TurnQueue::answer(msg::AnswerQuestion& answer, Promise<void> done) {
  if (latest_ && turn_of(answer.question) == latest_id_)
    done.delegate(latest_, std::move(answer));
  else
    done.answer(Error{Errc::not_found, "no such question is open"});
}

void TurnQueue::set_aside() {
  for (auto& turn : turns_)
    if (turn.stage == Stage::queued)
      turn.stage = Stage::set_aside;
}

void TurnQueue::fail_set_aside(const Error& error) {
  for (auto& turn : turns_)
    if (turn.stage == Stage::set_aside)
      abort(turn, error);
}

void TurnQueue::on(msg::TurnFinalized& finalized) {
  const auto is_it = [&](const Entry& each) { return each.id == finalized.outcome.turn; };
  if (const auto turn = std::find_if(turns_.begin(), turns_.end(), is_it); turn != turns_.end())
    end(turn, finalized.outcome);
}

void TurnQueue::on_crash_of(const caf::actor_addr& actor, const Error& error) {
  for (auto& turn : turns_)
    if (turn.actor.address() == actor)
      abort(turn, error);
}

bool TurnQueue::on_down(const caf::actor_addr& actor) {
  if (latest_.address() == actor)
    latest_ = nullptr;
  const auto turn = std::find_if(turns_.begin(), turns_.end(),
                                 [&](const Entry& each) { return each.actor.address() == actor; });
  if (turn == turns_.end())
    return false;
  const bool was_active = turn->stage == Stage::active;
  auto outcome = interrupted_by_crash(turn->id);
  const auto to_save = outcome;
  outcome.stored = false;
  end(turn, outcome);
  room_.report(event::TurnEnded{to_save}, to_save.turn);
  room_.world->save_turn(room_.id, to_save, [](const Result<void>&) {});
  return was_active;
}

void TurnQueue::end(std::list<Entry>::iterator turn, const TurnOutcome& outcome) {
  auto ended = std::move(*turn);
  turns_.erase(turn);
  for (auto& waiter : ended.waiters)
    answer(waiter, outcome);
  remember(ended.idempotency, outcome);
}

void TurnQueue::remember(const Idempotency& idempotency, const TurnOutcome& outcome) const {
  if (idempotency.key.empty() || room_.world->ledger() != nullptr)
    return;
  auto& kept = room_.record.keyed_turns;
  if (kept.size() == keyed_turns_kept)
    kept.erase(kept.begin());
  kept.push_back({idempotency, std::make_shared<const TurnOutcome>(outcome)});
}

void TurnQueue::answer(Waiter& waiter, Result<TurnOutcome> result) const {
  if (waiter.observer)
    room_.actor.tell(room_.feed, msg::Unwatch{waiter.observer, waiter.ticket});
  waiter.done.answer(std::move(result));
}

std::size_t TurnQueue::count(Stage stage) const {
  return std::count_if(turns_.begin(), turns_.end(),
                       [&](const Entry& turn) { return turn.stage == stage; });
}

void TurnQueue::abort(Entry& turn, std::optional<Error> error) {
  if (turn.stage != Stage::active)
    turn.stage = Stage::ending;
  room_.actor.tell(turn.actor, msg::AbortTurn{room_.record.generation, std::move(error)});
}

} // namespace roomhost
