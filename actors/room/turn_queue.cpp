#include <roomhost/actors/room/turn_queue.hpp>

#include <roomhost/actors/turn.hpp>

#include <algorithm>

namespace roomhost {

TurnQueue::~TurnQueue() {
  for (const auto& turn : turns_)
    caf::anon_send_exit(turn.actor, caf::exit_reason::kill);
}

void TurnQueue::add(msg::Turn& turn, Promise<TurnOutcome> done) {
  const auto& settings = room_.settings();
  const auto id = turn.turn ? turn.turn : TurnId{room_.record.turn.value + 1};
  if (!settings.agent)
    return done.answer(Error{Errc::invalid_request, "the room has no agent, so it takes no turns"});
  if (std::any_of(turns_.begin(), turns_.end(), [&](const Entry& each) { return each.id == id; }))
    return done.answer(Error{Errc::invalid_request, "a turn with this number has not ended"});
  if (turns_.size() - count(Stage::active) >= settings.limits.queued_turns)
    return done.answer(over_limit(Errc::at_capacity, "the room has too many queued turns",
                                  settings.limits, &Limits::queued_turns));

  room_.record.turn = std::max(room_.record.turn, id);
  if (turn.observer)
    room_.actor.tell(room_.feed, msg::Watch{room_.id, turn.ticket, turn.observer, {}, id});
  auto actor = spawn_turn(room_.actor.system(), {room_.world, room_.actor.handle<msg::Supervisor>(),
                                                 room_.feed, room_.id, id, std::move(turn.prompt)});
  room_.actor.monitor(actor.address());
  turns_.push_back({id, turn.ticket, std::move(done), std::move(actor)});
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
  const auto found = std::find_if(turns_.begin(), turns_.end(), [&](const Entry& turn) {
    return turn.ticket == departure.ticket && turn.done.asker() == departure.who;
  });
  return found != turns_.end() && cancel(found->id);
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
  std::erase_if(turns_, [&](Entry& turn) {
    if (turn.id != finalized.outcome.turn)
      return false;
    turn.done.answer(finalized.outcome);
    return true;
  });
}

bool TurnQueue::on_down(const caf::actor_addr& actor) {
  if (latest_.address() == actor)
    latest_ = nullptr;
  const bool was_active = active();
  std::erase_if(turns_, [&](const Entry& turn) { return turn.actor.address() == actor; });
  return was_active && !active();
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
