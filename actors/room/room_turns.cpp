#include <roomhost/actors/room/room_actor.hpp>

#include <roomhost/messages/backoff.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost {
namespace {

constexpr Backoff start_retries{Millis{100}, Millis{5000}};
constexpr unsigned most_faulty_starts = 3;

/// Such a failure passes without any change to the room.
bool passes(const Error& failure) {
  return failure.code == Errc::workspace_busy || failure.code == Errc::at_capacity ||
         failure.code == Errc::unavailable || failure.code == Errc::storage_failed;
}

} // namespace

// -- From clients ---------------------------------------------------------------------------------

void RoomActor::on(msg::Turn& turn, Promise<TurnOutcome> done) {
  heard_from_client();
  admission_.add(turn, std::move(done));
}

/// A turn that could resume is cancelled only once the ledger knows.
void RoomActor::on(msg::CancelTurn& cancel, Promise<void> done) {
  once_recovered(std::move(done), [this, cancel](Promise<void> done) {
    if (!turns_.cancel(cancel.turn))
      done.answer(
          turns_.left().value_or(Error{Errc::not_found, "no such turn is queued or active"}));
    else if (journal_.actor() && journal_ledger(*room_.world) != nullptr &&
             (!room_.record.spec.settings || resumes_turns(room_.settings())))
      done.delegate(journal_.actor(), msg::AwaitStored{});
    else
      done.answer({});
  });
}

void RoomActor::on(msg::AnswerQuestion& answer, Promise<void> done) {
  once_recovered(std::move(done), [this, answer](Promise<void> done) mutable {
    turns_.answer(answer, std::move(done));
  });
}

void RoomActor::on(msg::ListQuestions&, Promise<std::vector<OpenQuestion>> done) {
  once_recovered(std::move(done), [this](auto done) { turns_.list_questions(std::move(done)); });
}

void RoomActor::on(msg::Steer& steer, Promise<void> done) {
  heard_from_client();
  if (trim(steer.text).empty())
    return done.answer(Error{Errc::invalid_request, "a steer must not be blank"});
  turns_.steer(steer, std::move(done));
}

void RoomActor::on(msg::Recover&, Promise<void> done) {
  heard_from_client();
  checkpoints_.check();
  journal_.recover(std::move(done));
}

void RoomActor::on(msg::FollowJournal& follow) {
  heard_from_client();
  journal_.follow(std::move(follow));
}

/// What a retirement means for the turns, and the work on checkpoints, that are here now.
void RoomActor::retire_turns(const msg::Retire& request) {
  const auto& refusal = request.refusal;
  if (refusal)
    checkpoints_.refuse_all(*refusal);
  else if (request.erase_conversation)
    checkpoints_.check();
  if (request.suspends)
    turns_.hold(*refusal);
  if (refusal)
    turns_.set_aside();
  if (request.mode == RetireMode::now)
    turns_.retire_begun(request.suspends,
                        refusal ? std::optional{Error{refusal->code, "the turn was ended because " +
                                                                         refusal->detail}}
                                : std::nullopt);
}

// -- From turns and the journal -------------------------------------------------------------------

void RoomActor::on(msg::TurnInterrupted& interrupted) {
  turns_.on(interrupted, generation_ ? &generation_->resources() : nullptr);
}

void RoomActor::on(msg::TurnFinalized& finalized) {
  turns_.on(finalized);
  checkpoints_.compact();
  if (finalized.agent_hung)
    generation_->fail(over_limit(Errc::agent_failed,
                                 "the agent did not stop when its turn was aborted",
                                 generation_->settings()->limits, &Limits::close_timeout));
}

void RoomActor::on(msg::JournalOpened& opened) {
  journal_.on(opened);
  if (!opened.turns) {
    const auto& error = opened.turns.error();
    if (error.code == Errc::storage_failed)
      room_.report(
          event::Warning{{error.code, "the journal could not be opened: " + error.detail, true}});
    admission_.refuse_all(error);
    notices_.drop_waiting(error);
    retirement_.on_journal_failed(error);
    return serve_after_recovery(error);
  }
  turns_.forget_left();
  for (auto& turn : *opened.turns)
    turns_.add(std::move(turn));
  serve_after_recovery({});
}

void RoomActor::serve_after_recovery(const Result<void>& recovered) {
  for (const auto& serve : std::exchange(after_recovery_, {}))
    serve(recovered);
}

void RoomActor::on(msg::JournalStalled& stalled) {
  if (turns_.active() && turns_.cancel({}, stalled.error))
    room_.report(event::Warning{stalled.error});
}

/// Its turns can record nothing more, so they fail. The next journal closes what they left open.
void RoomActor::on_journal_lost() {
  const Error lost{Errc::internal, "the journal's actor has crashed"};
  admission_.refuse_all(lost);
  notices_.drop_waiting(lost);
  retirement_.on_journal_failed(lost);
  serve_after_recovery(lost);
  turns_.fail_all(lost);
  if (generation_ && generation_->agent())
    generation_->fail(lost);
}

// -- Settling -------------------------------------------------------------------------------------

/// A removal erases the numbers and keys of turns, so those of a room put since must come after it.
void RoomActor::admit_turns() {
  turns_.leave_held();
  const bool closing = retirement_.closes_journal();
  const auto leaving = [] {
    return Error{Errc::unavailable, "the room is leaving this host", true};
  };
  if (notices_.waiting())
    closing ? notices_.drop_waiting(leaving()) : notices_.flush();
  checkpoints_.settle(wanted() || !admission_.empty(), closing);
  // A suspension that failed has left its turns all the same, and only a new journal finds them.
  const bool reopens = turns_.left() && !closing;
  if (reopens && turns_.empty() && !admission_.owes_outcome())
    journal_.close();
  // The turns of a journal that has crashed must end before they are read from the ledger.
  if ((!closing || retirement_.needs_journal()) && turns_.empty() && !admission_.owes_outcome())
    journal_.open_if_wanted(!admission_.empty() || retirement_.needs_journal() ||
                            notices_.waiting());
  if (closing && journal_.closed() && !after_recovery_.empty())
    serve_after_recovery(leaving());
  if (!checkpoints_.changing() && !reopens)
    journal_.conclude_recovery();
  if (!closing && !reopens && checkpoints_.clear())
    admission_.settle();
}

/// A turn that has come this far is not given up at the first start that fails: the processes of a
/// killed host may still hold the workspace, and after a restart all rooms want to be live at once.
bool RoomActor::starts_again_for_turns(const Error& failure) {
  if (failed_starts_ == 0)
    failing_since_ = now();
  faulty_starts_ += passes(failure) ? 0 : 1;
  if (!turns_.outlasts(failure, generation_->agent() && failure.code == Errc::agent_failed) ||
      faulty_starts_ >= most_faulty_starts ||
      now() - failing_since_ > room_.settings().limits.turn_timeout) {
    failed_starts_ = faulty_starts_ = 0;
    return false;
  }
  not_before_ = std::max(not_before_, now() + start_retries.after(++failed_starts_));
  return true;
}

} // namespace roomhost
