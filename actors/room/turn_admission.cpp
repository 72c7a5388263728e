#include <roomhost/actors/room/turn_admission.hpp>

#include <roomhost/actors/budget.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>

#include <algorithm>

namespace roomhost {
namespace {

constexpr std::size_t most_waiting = 256;
constexpr std::size_t most_metadata_bytes = 4 * kib;

/// Ledgers store these hashes, so how they are made is part of the stored format.
Idempotency idempotency_of(const msg::Turn& turn) {
  if (turn.idempotency_key.empty())
    return {};
  auto parts = sha256_hex(turn.prompt.text);
  for (const auto& image : turn.prompt.images)
    parts += sha256_hex(image.data) + sha256_hex(image.mime_type);
  return {sha256_hex(turn.idempotency_key), sha256_hex(parts)};
}

} // namespace

void TurnAdmission::add(msg::Turn& turn, Promise<TurnOutcome> done) {
  if (turn.metadata.present() &&
      (!turn.metadata.is_object() || turn.metadata.text().size() > most_metadata_bytes))
    return done.answer(
        Error{Errc::invalid_request, "metadata must be a JSON object of at most 4 KiB"});
  if (waiting_.size() >= most_waiting)
    return done.answer(Error{Errc::at_capacity,
                             std::to_string(most_waiting) + " turns already wait for a number",
                             true});
  auto idempotency = idempotency_of(turn);
  waiting_.push_back({std::move(turn), std::move(done), std::move(idempotency)});
}

/// As far as the budget needs that.
bool TurnAdmission::knows_usage() {
  const auto& budget = room_.settings().budget;
  return (!budget.room_tokens && !budget.room_cost) || usage_.total() != nullptr;
}

Result<void> TurnAdmission::takes_turn(TurnId id) {
  const auto allowed = queue_.has_room(id);
  return allowed ? check_room_budget(room_.settings().budget, room_.record.usage) : allowed;
}

void TurnAdmission::settle() {
  while (!waiting_.empty() && !asking_ && journal_.actor() && knows_usage()) {
    auto& next = waiting_.front();
    next.resumes = resumes_turns(room_.settings());
    auto* ledger = room_.world->ledger();
    if (queue_.join(next.turn, next.idempotency, next.done)) {
      waiting_.pop_front();
    } else if (ledger == nullptr) {
      decide_from_record();
    } else if (const auto allowed = takes_turn({}); allowed) {
      const auto& prompt = next.turn.prompt;
      NewTurn turn{next.idempotency, next.resumes ? prompt : Prompt{prompt.text},
                   next.turn.metadata, room_.world->wall_time(), next.resumes};
      ledger->number_turn(room_.id, std::move(turn), room_.actor.mailer<msg::TurnNumbered>());
      asking_ = true;
    } else if (!next.idempotency.key.empty()) {
      ledger->find_turn(room_.id, next.idempotency, room_.actor.mailer<msg::TurnNumbered>());
      asking_ = true;
      unless_found_ = allowed.error();
    } else {
      take_next().done.answer(allowed.error());
    }
  }
}

void TurnAdmission::decide_from_record() {
  const auto& request = waiting_.front();
  for (const auto& earlier : room_.record.keyed_turns) {
    if (earlier.idempotency.key != request.idempotency.key)
      continue;
    if (earlier.idempotency.request != request.idempotency.request)
      return take_next().done.answer(reused_idempotency_key());
    return answer_retry(take_next(), *earlier.outcome);
  }
  const auto id = request.turn.turn ? request.turn.turn : TurnId{room_.record.turn.value + 1};
  if (const auto allowed = takes_turn(id); !allowed)
    return take_next().done.answer(allowed.error());
  record_next(id);
}

void TurnAdmission::on(msg::TurnNumbered& numbered) {
  asking_ = false;
  const auto no_room = std::exchange(unless_found_, std::nullopt);
  if (!numbered.result) {
    const auto& error = numbered.result.error();
    if (error.code == Errc::storage_failed)
      room_.report(event::Warning{{error.code, "a turn was refused: " + error.detail, true}});
    return take_next().done.answer(no_room && error.code == Errc::not_found ? *no_room : error);
  }
  const auto& stored = numbered.result->stored;
  if (!numbered.result->joined)
    return record_next(stored.turn);
  // It is not in the queue, so it has ended.
  answer_retry(take_next(), stored.outcome.present() ? turn_outcome_in(stored.outcome)
                                                     : unsaved_turn(stored.turn));
}

/// The ledger has the turn already, so it is accepted even if this write has to be tried again.
void TurnAdmission::record_next(TurnId id) {
  const auto& next = waiting_.front();
  const auto journal = journal_.actor();
  room_.actor.tell(journal, msg::Record{id,
                                        {entry::turn_queued(next.turn.prompt, next.turn.metadata)},
                                        std::make_shared<const TurnProgress>(
                                            TurnProgress{.trace = next.turn.trace}),
                                        next.resumes});
  if (!journal || journal_ledger(*room_.world) == nullptr)
    return accept(take_next(), id);
  room_.actor.ask(journal, msg::AwaitStored{false}, [this, id](const Result<void>&) {
    asking_ = false;
    accept(take_next(), id);
  });
  asking_ = true;
}

void TurnAdmission::accept(Request request, TurnId id) {
  queue_.add(id, request.turn, std::move(request.idempotency), request.resumes,
             std::move(request.done));
  const auto& refusal = request.refusal;
  if (refusal && request.suspended && request.resumes && journal_ledger(*room_.world) != nullptr)
    queue_.hold(*refusal);
  else if (refusal)
    queue_.cancel(id, refusal->code == Errc::cancelled ? std::nullopt : refusal);
}

void TurnAdmission::answer_retry(Request request, TurnOutcome outcome) const {
  room_.actor.tell(request.turn.submitter,
                   msg::TurnAccepted{request.turn.ticket, outcome.turn, true});
  request.done.answer(std::move(outcome));
}

bool TurnAdmission::leave(const Departure& departure) {
  const auto found = std::find_if(waiting_.begin(), waiting_.end(), [&](const Request& each) {
    return each.turn.ticket == departure.ticket && each.done.asker() == departure.who;
  });
  if (found == waiting_.end())
    return false;
  found->suspended = false;
  found->refusal = Error{Errc::cancelled, "the request was cancelled"};
  if (!asking_ || found != waiting_.begin()) {
    found->done.answer(*found->refusal);
    waiting_.erase(found);
  }
  return true;
}

void TurnAdmission::refuse_all(const Error& error, bool suspends) {
  for (; waiting_.size() > (asking_ ? 1U : 0U); waiting_.pop_back())
    waiting_.back().done.answer(error);
  if (!asking_ || (suspends && waiting_.front().refusal))
    return;
  waiting_.front().refusal = error;
  waiting_.front().suspended = suspends;
}

TurnAdmission::Request TurnAdmission::take_next() {
  auto next = std::move(waiting_.front());
  waiting_.pop_front();
  return next;
}

} // namespace roomhost
