#include <roomhost/actors/room/turn_queue.hpp>

#include <roomhost/actors/turn/turn.hpp>

#include <algorithm>

namespace roomhost {
namespace {

/// Without a ledger, a retry finds this many of a room's ended turns.
constexpr std::size_t keyed_turns_kept = 100;

} // namespace

// -- Reading --------------------------------------------------------------------------------------

std::size_t TurnQueue::count(Stage stage) const {
  return std::count_if(turns_.begin(), turns_.end(),
                       [&](const Entry& turn) { return turn.stage == stage; });
}

TurnQueue::Entries::iterator TurnQueue::find(TurnId turn) {
  return std::find_if(turns_.begin(), turns_.end(), [&](const Entry& each) {
    return turn ? each.id == turn : each.begun && each.stage != Stage::ending;
  });
}

/// A recovered turn waits for a spec that can be used.
bool TurnQueue::any_queued() const {
  return room_.record.spec.settings && count(Stage::waiting) == 0 &&
         std::any_of(turns_.begin(), turns_.end(),
                     [](const Entry& turn) { return turn.stage == Stage::queued && !turn.held; });
}

TurnId TurnQueue::open() const {
  const auto turn = std::ranges::find_if(
      turns_, [](const Entry& each) { return each.begun && each.stage != Stage::ending; });
  return turn == turns_.end() ? TurnId{} : turn->id;
}

bool TurnQueue::needs_conversation() const {
  return std::any_of(turns_.begin(), turns_.end(),
                     [](const Entry& turn) { return turn.in_conversation; });
}

void TurnQueue::describe(RoomStatus& status) const {
  for (const auto& turn : turns_) {
    if (turn.begun && turn.stage != Stage::ending)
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
  const std::size_t queued =
      std::count_if(turns_.begin(), turns_.end(), [](const Entry& each) { return !each.begun; });
  if (queued >= settings.limits.queued_turns)
    return over_limit(Errc::at_capacity, "the room has too many queued turns", settings.limits,
                      &Limits::queued_turns);
  return {};
}

// -- Adding and beginning -------------------------------------------------------------------------

TurnQueue::Entry& TurnQueue::enqueue(TurnId id, Idempotency idempotency, Prompt prompt,
                                     bool resumes, TurnProgress progress) {
  room_.record.turn = std::max(room_.record.turn, id);
  auto span = room_.tracer == nullptr ? OpenSpan{}
                                      : spans::begin_turn(room_.span_under(progress.trace), id,
                                                          room_.record.spec.settings.get(), prompt);
  auto actor = spawn_turn(room_.actor.system(),
                          {room_.world, room_.actor.handle<msg::Supervisor>(), room_.feed,
                           journal_.actor(), room_.id, id, std::move(prompt), resumes,
                           room_.record.generation, std::move(progress)});
  room_.actor.monitor(actor.address());
  auto& entry = turns_.emplace_back(
      Entry{id, std::move(idempotency), resumes, std::move(actor), room_.actor.now()});
  entry.span = std::move(span);
  return entry;
}

void TurnQueue::add(TurnId id, msg::Turn& turn, Idempotency idempotency, bool resumes,
                    Promise<TurnOutcome> done) {
  add_waiter(
      enqueue(id, std::move(idempotency), std::move(turn.prompt), resumes, {.trace = turn.trace}),
      turn, std::move(done), true);
}

void TurnQueue::add(RecoveredTurn turn) {
  const auto cause = *interrupted_turn(turn.turn).error;
  auto& entry = enqueue(turn.turn, std::move(turn.request.idempotency),
                        std::move(turn.request.prompt), true, turn.progress);
  entry.carried = true;
  entry.begun = turn.progress.begun;
  if (room_.record.spec.settings && !resumes_turns(room_.settings()))
    return abort(entry, cause);
  if (!entry.begun)
    return;
  entry.stage = Stage::waiting;
  room_.actor.tell(entry.actor, msg::InterruptTurn{cause});
}

bool TurnQueue::join(const msg::Turn& turn, const Idempotency& idempotency,
                     Promise<TurnOutcome>& done) {
  const auto found = std::find_if(turns_.begin(), turns_.end(), [&](const Entry& each) {
    return !idempotency.key.empty() && each.idempotency.key == idempotency.key;
  });
  if (found == turns_.end())
    return false;
  if (found->idempotency.request == idempotency.request)
    add_waiter(*found, turn, std::move(done), false);
  else
    done.answer(reused_idempotency_key());
  return true;
}

void TurnQueue::add_waiter(Entry& entry, const msg::Turn& turn, Promise<TurnOutcome> done,
                           bool owns) const {
  room_.actor.tell(turn.submitter, msg::TurnAccepted{turn.ticket, entry.id, !owns});
  if (turn.observer)
    room_.actor.tell(entry.actor, msg::Watch{room_.id, turn.ticket, turn.observer, {}, entry.id});
  entry.waiters.push_back({turn.ticket, std::move(done), turn.observer.address(), owns});
}

TurnQueue::Entry& TurnQueue::next() {
  return *std::find_if(turns_.begin(), turns_.end(),
                       [](const Entry& each) { return each.stage == Stage::queued && !each.held; });
}

void TurnQueue::update_span_naming() const {
  if (room_.tracer != nullptr)
    room_.actor.tell(latest_, msg::NameToolsInSpans{room_.names_tools()});
}

void TurnQueue::begin_next(RoomGeneration& generation) {
  auto& turn = next();
  if (!generation.agent())
    return abort(turn, Error{Errc::invalid_request, "the room no longer has an agent"});
  turn.stage = Stage::active;
  turn.begun = true;
  room_.actor.tell(std::exchange(latest_, turn.actor), msg::Close{});
  update_span_naming();
  room_.actor.tell(turn.actor, msg::BeginTurn{room_.record.generation, generation.agent(),
                                              generation.settings(), generation.model_relay(),
                                              generation.resources().claim()->workspace(),
                                              turn.span.context()});
  latest_id_ = turn.id;
  generation.resources().adopt(turn.actor, "a turn", false);
  generation.tell_connections(msg::Revive{});
}

// -- For the turn that has the agent --------------------------------------------------------------

void TurnQueue::answer(msg::AnswerQuestion& answer, Promise<void> done) {
  const auto id = turn_of(answer.question);
  const auto turn = find({});
  if (turn != turns_.end() && turn->id == id)
    done.delegate(turn->actor, std::move(answer));
  else if (latest_ && id == latest_id_)
    done.delegate(latest_, std::move(answer));
  else
    done.answer(left_.value_or(no_such_question()));
}

void TurnQueue::list_questions(Promise<std::vector<OpenQuestion>> done) {
  using Questions = std::vector<OpenQuestion>;
  const auto turn = find({});
  const auto& asker = turn != turns_.end() ? turn->actor : latest_;
  if (!asker)
    return done.answer(left_ ? Result<Questions>{*left_} : Questions{});
  room_.actor.ask(
      asker, msg::ListQuestions{},
      [done = std::make_shared<Promise<Questions>>(std::move(done))](Result<Questions> open) {
        done->answer(open ? std::move(*open) : Questions{});
      });
}

void TurnQueue::steer(msg::Steer& steer, Promise<void> done) {
  if (const auto turn = find(steer.turn); turn != turns_.end() && turn->stage == Stage::active)
    done.delegate(turn->actor, std::move(steer));
  else
    done.answer(not_running());
}

// -- Stopping -------------------------------------------------------------------------------------

bool TurnQueue::cancel(TurnId turn, std::optional<Error> cause) {
  const auto found = find(turn);
  if (found == turns_.end() || (found->held && found->stage == Stage::ending))
    return false;
  abort(*found, std::move(cause));
  return true;
}

void TurnQueue::retire_begun(bool suspended, std::optional<Error> reason) {
  const auto turn = find({});
  if (turn != turns_.end() && !turn->aborted && turn->stage != Stage::set_aside &&
      !(suspended && turn->held))
    abort(*turn, std::nullopt, std::move(reason));
}

void TurnQueue::fail_all(const Error& error) {
  for (auto& turn : turns_)
    if (turn.stage != Stage::ending)
      abort(turn, error);
}

void TurnQueue::stop_active(std::optional<Error> interruption, std::optional<Error> cause) {
  const auto turn = find({});
  if (turn == turns_.end() || turn->stage != Stage::active)
    return;
  if (!interruption && !cause)
    interruption = turn->held;
  if (interruption && turn->resumes && !turn->aborted)
    room_.actor.tell(turn->actor, msg::InterruptTurn{*interruption});
  else
    abort(*turn, std::move(cause));
}

void TurnQueue::abort(Entry& turn, std::optional<Error> error, std::optional<Error> reason) {
  if (turn.stage != Stage::active)
    turn.stage = Stage::ending;
  turn.held.reset();
  if (!std::exchange(turn.aborted, true) && turn.resumes)
    room_.actor.tell(journal_.actor(), msg::MarkCancelled{turn.id});
  room_.actor.tell(turn.actor,
                   msg::AbortTurn{room_.record.generation, std::move(error), std::move(reason)});
}

bool TurnQueue::leave(const Departure& departure) {
  for (auto& turn : turns_) {
    const auto found = std::find_if(turn.waiters.begin(), turn.waiters.end(), [&](auto& waiter) {
      return waiter.ticket == departure.ticket && waiter.done.asker() == departure.who;
    });
    if (found == turn.waiters.end())
      continue;
    if (found->owns)
      return cancel(turn.id);
    answer(*found, Error{Errc::cancelled, "no longer waiting; the turn goes on"});
    turn.waiters.erase(found);
    return true;
  }
  return false;
}

void TurnQueue::set_aside() {
  for (auto& turn : turns_)
    if ((turn.stage == Stage::queued || turn.stage == Stage::waiting) && !turn.held)
      turn.stage = Stage::set_aside;
}

void TurnQueue::fail_set_aside(const Error& error) {
  for (auto& turn : turns_)
    if (turn.stage == Stage::set_aside)
      abort(turn, error);
}

void TurnQueue::expire(const Expiry& expiry) {
  if (!any_queued())
    return;
  for (auto& turn : turns_)
    if (turn.stage == Stage::queued && !turn.held)
      if (auto error = expiry(turn.came, turn.carried))
        abort(turn, std::move(error));
}

void TurnQueue::carry_queued() {
  for (auto& turn : turns_)
    turn.carried = turn.carried || turn.stage == Stage::queued;
}

bool TurnQueue::outlasts(const Error& failure, bool agent_died) const {
  return failure.code != Errc::internal &&
         std::any_of(turns_.begin(), turns_.end(), [&](const Entry& turn) {
           return turn.stage <= Stage::waiting && (turn.carried || (turn.resumes && agent_died));
         });
}

void TurnQueue::hold(const Error& why) {
  const bool has_journal = journal_ledger(*room_.world) != nullptr;
  for (auto& turn : turns_)
    if (turn.resumes && !turn.aborted && turn.stage != Stage::set_aside)
      (has_journal ? turn.held : turn.cannot_resume) = why;
}

void TurnQueue::leave_held() {
  if (active())
    return;
  for (auto& turn : turns_) {
    if (!turn.held || std::exchange(turn.stage, Stage::ending) == Stage::ending)
      continue;
    room_.actor.tell(turn.actor, msg::LeaveTurn{});
    left_ = {Errc::unavailable, "the room's turns are between two hosts", true};
  }
}

std::vector<TurnOutcome> TurnQueue::abandon() {
  std::vector<TurnOutcome> outcomes;
  for (const auto& turn : turns_)
    if (!turn.held)
      remember(turn.idempotency, outcomes.emplace_back(interrupted_by_crash(turn.id)));
  return outcomes;
}

/// After the journal has been closed, so that it takes nothing more from them.
TurnQueue::~TurnQueue() {
  for (const auto& turn : turns_)
    caf::anon_send(turn.actor, msg::Close{});
}

// -- From the turns -------------------------------------------------------------------------------

void TurnQueue::on(msg::TurnFinalized& finalized) {
  if (const auto turn = find(finalized.outcome.turn); turn != turns_.end())
    end(turn, finalized.outcome);
}

void TurnQueue::on(const msg::TurnInterrupted& interrupted, GenerationResources* resources) {
  const auto turn = find(interrupted.turn);
  if (turn == turns_.end())
    return;
  if (resources != nullptr)
    resources->give_up(turn->actor.address());
  if (latest_ == turn->actor)
    latest_ = nullptr;
  turn->carried = true;
  turn->in_conversation = interrupted.in_conversation;
  if (turn->aborted)
    turn->stage = Stage::ending;
  else if (turn->stage == Stage::active || turn->stage == Stage::waiting)
    turn->stage = interrupted.ready ? Stage::queued : Stage::waiting;
  if (turn->cannot_resume && !turn->aborted)
    abort(*turn, turn->cannot_resume);
}

void TurnQueue::on_crash_of(const caf::actor_addr& actor, const Error& error) {
  // One that was told to leave would not hear of an abort, and goes on under the next host.
  for (auto& turn : turns_)
    if (turn.actor.address() == actor && !(turn.held && turn.stage == Stage::ending))
      abort(turn, error);
}

bool TurnQueue::on_down(const caf::actor_addr& actor) {
  if (latest_.address() == actor)
    latest_ = nullptr;
  const auto turn = std::find_if(turns_.begin(), turns_.end(),
                                 [&](const Entry& each) { return each.actor.address() == actor; });
  if (turn == turns_.end())
    return false;
  if (turn->held && turn->stage == Stage::ending) {
    end(turn, Error{Errc::unavailable,
                    turn->held->detail + "; the turn goes on when the room is next served",
                    !turn->idempotency.key.empty()});
    return false;
  }
  const bool was_active = turn->stage == Stage::active;
  auto outcome = interrupted_by_crash(turn->id);
  room_.report(event::TurnEnded{outcome}, outcome.turn);
  room_.actor.tell(journal_.actor(), msg::EndTurn{outcome});
  if (journal_ledger(*room_.world) == nullptr)
    room_.world->save_turn(room_.id, outcome, [](const Result<void>&) {});
  outcome.stored = false;
  end(turn, outcome);
  return was_active;
}

void TurnQueue::end(Entries::iterator turn, const Result<TurnOutcome>& outcome) {
  auto ended = std::move(*turn);
  turns_.erase(turn);
  spans::end_turn(ended.span, outcome);
  for (auto& waiter : ended.waiters)
    answer(waiter, outcome);
  if (outcome)
    remember(ended.idempotency, *outcome);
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

} // namespace roomhost
