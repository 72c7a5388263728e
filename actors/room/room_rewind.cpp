#include <roomhost/actors/room/room_checkpoints.hpp>

#include <roomhost/messages/json/edit.hpp>

// The steps of a rewind, and of finishing a change that an earlier try left.

namespace roomhost {
namespace {

bool is_entry_of(const JournalPage& last, const UnfinishedChange& change) {
  return !last.entries.empty() && last.entries.back().type == change.type &&
         std::ranges::all_of(change.members.members(), [&](const JsonMember& member) {
           return same_value(member.value, last.entries.back().json[member.key.string()]);
         });
}

/// The store holds it too while it works, so it is released no sooner even if the room dies.
std::shared_ptr<Claim> released_when_dropped(const std::shared_ptr<Claim>& claim,
                                             const Handler<void>& released) {
  return {claim.get(), [claim, released](Claim*) { claim->release([released] { released({}); }); }};
}

} // namespace

void RoomCheckpoints::rewind(RewindRequest request, Promise<Rewound> done) {
  if (const auto enabled = check_enabled(); !enabled)
    return done.answer(enabled.error());
  if (!request.files && !request.conversation)
    return done.answer(
        Error{Errc::invalid_request,
              "with neither the files nor the conversation, there is nothing to rewind"});
  if (rewind_)
    return done.answer(Error{Errc::busy, "another rewind is under way", true});
  rewind_.emplace(Rewind{std::move(request), std::move(done)});
  stop_rewind_ = {};
}

void RoomCheckpoints::refuse_rewind(const Error& error) {
  if (!rewind_)
    return;
  rewind_->refusal = error;
  if (phase_ == Phase::finding || (phase_ >= Phase::claiming && !resumed_))
    return;
  std::exchange(rewind_, std::nullopt)->done.answer(error);
  if (phase_ == Phase::retiring)
    phase_ = Phase::clear;
}

void RoomCheckpoints::check() {
  if (phase_ != Phase::unknown)
    return;
  phase_ = Phase::reading;
  resumed_ = true;
  store_->read_unfinished(room_.id, then<std::optional<UnfinishedChange>>([this](auto found) {
                            if (!found || !*found)
                              return conclude_change(found ? Result<void>{} : found.error());
                            unfinished_ = std::move(*found);
                            unfinished_->workspace.empty() ? note_unless_noted()
                                                           : claim(unfinished_->workspace);
                          }));
}

/// A rewind to nowhere must not cost the room its generation.
void RoomCheckpoints::find() {
  phase_ = Phase::finding;
  resumed_ = false;
  store_->find(context(stop_rewind_), rewind_->request,
               then<void>([this](const Result<void>& found) {
                 if (!found || rewind_->refusal)
                   return conclude_change(found ? *rewind_->refusal : found.error());
                 phase_ = Phase::retiring;
                 hooks_.retire();
               }));
}

void RoomCheckpoints::on_room_idle() {
  if (phase_ == Phase::retiring && holds_ == 0)
    claim(room_.record.spec.workspace);
}

void RoomCheckpoints::claim(const std::string& workspace) {
  phase_ = Phase::claiming;
  const auto released =
      then<void>([this](const Result<void>&) { conclude_change(std::exchange(outcome_, {})); });
  const auto claimed = then<std::shared_ptr<Claim>>([this](Result<std::shared_ptr<Claim>> claim) {
    if (!claim)
      return conclude_change(claim.error());
    phase_ = Phase::changing;
    claim_ = std::move(*claim);
    room_.record.generation = claim_->generation();
    resumed_ ? restore() : begin_rewind();
  });
  room_.world->claim({room_.id, workspace, room_.record.generation, true,
                      [stop = stop_rewind_](const Error&) mutable { stop.request_stop(); }},
                     [claimed, released](const Result<std::shared_ptr<Claim>>& claim) {
                       claimed(claim ? released_when_dropped(*claim, released) : claim);
                     });
}

void RoomCheckpoints::begin_rewind() {
  auto claimed = context(stop_rewind_);
  claimed.spec.workspace = claim_->workspace();
  claimed.claim = claim_;
  store_->begin_rewind(std::move(claimed), rewind_->request,
                       then<UnfinishedChange>([this](auto begun) {
                         if (!begun)
                           return end_change(begun.error());
                         unfinished_ = std::move(*begun);
                         restore();
                       }));
}

void RoomCheckpoints::restore() {
  store_->restore(
      {.room = room_.id, .claim = claim_}, then<void>([this](const Result<void>& restored) {
        if (restored)
          return resumed_ ? note_unless_noted() : note();
        end_change(
            Error{restored.error().code,
                  "a rewind is unfinished, and is tried again before the room's next work: " +
                      restored.error().detail,
                  true});
      }));
}

/// Nothing can have followed the entry, so it is the last if it is there at all.
void RoomCheckpoints::note_unless_noted() {
  phase_ = Phase::changing;
  auto* journal = journal_ledger(*room_.world);
  if (journal == nullptr)
    return note();
  const auto read = then<JournalPage>([this](const Result<JournalPage>& page) {
    if (!page)
      return end_change(page.error());
    is_entry_of(*page, *unfinished_) ? mark_finished() : note();
  });
  // A journal that stalled may still hold the entry of the earlier try.
  notices_.when_stored([this, journal, read](const Result<void>& stored) {
    const JournalQuery last{.before = {std::numeric_limits<std::int64_t>::max()}, .limit = 1};
    stored ? journal->read_journal(room_.id, last, read) : end_change(stored.error());
  });
}

void RoomCheckpoints::note() {
  notices_.store({unfinished_->type, unfinished_->members}, [this](const Result<void>& stored) {
    stored ? mark_finished() : leave_unfinished(stored.error());
  });
}

void RoomCheckpoints::mark_finished() {
  store_->mark_finished(room_.id, then<void>([this](const Result<void>& marked) {
                          finished_ = static_cast<bool>(marked);
                          marked ? end_change({}) : leave_unfinished(marked.error());
                        }));
}

/// Whoever asked for the rewind must still get its `undo`: the files have changed.
void RoomCheckpoints::leave_unfinished(const Error& cause) {
  end_change(resumed_ ? cause : Result<void>{});
}

void RoomCheckpoints::end_change(const Result<void>& outcome) {
  if (!claim_)
    return conclude_change(outcome);
  phase_ = Phase::releasing;
  outcome_ = outcome;
  claim_ = nullptr;
}

void RoomCheckpoints::conclude_change(const Result<void>& outcome) {
  const auto change = std::exchange(unfinished_, std::nullopt);
  const bool settled = std::exchange(finished_, false) || (!change && (outcome || !resumed_));
  phase_ = settled ? Phase::clear : Phase::unknown;
  if (!outcome && change)
    room_.report(event::Warning{outcome.error()});
  if (resumed_ && !outcome) {
    fail_waiting(outcome.error());
    refuse_rewind(outcome.error());
    hooks_.refuse_work(outcome.error());
  } else if (!resumed_) {
    auto rewind = *std::exchange(rewind_, std::nullopt);
    if (outcome)
      rewind.done.answer(Rewound{change->members["undo"].string()});
    else
      rewind.done.answer(change ? outcome.error() : rewind.refusal.value_or(outcome.error()));
  }
}

} // namespace roomhost
