#include <roomhost/actors/journal/journal.hpp>

#include <roomhost/actors/journal/followers.hpp>
#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/messages/backoff.hpp>
#include <roomhost/messages/to_json.hpp>

#include <list>

namespace roomhost {

namespace msg {

struct HeadRead {
  Result<JournalHead> head;
};

struct Appended {
  Result<void> result;
};

struct JournalErased {
  Result<void> result;
};

} // namespace msg

namespace {

/// How long an entry that nobody waits for may wait for company. So a tool call costs two syncs.
constexpr Millis write_delay{100};
constexpr Millis ledger_patience{5000};
constexpr Backoff write_retries{Millis{50}, Millis{1000}};

class JournalActor final : public Actor {
public:
  static constexpr const char* name = "journal";
  using Handle =
      AcceptsAll<msg::Journal,
                 Accepts<msg::HeadRead, msg::Appended, msg::JournalErased, msg::PageRead>>;
  using Setup = JournalSetup;

  JournalActor(caf::scheduled_actor& self, Setup setup) : Actor{self}, setup_{std::move(setup)} {
    followers_.show_tool_names(setup_.settings.tool_names);
    if (ledger_ == nullptr) {
      mailer<msg::HeadRead>()(JournalHead{setup_.last});
      return;
    }
    ledger_->open_journal(setup_.room_id, mailer<msg::HeadRead>());
    deadline_.start(ledger_patience, [this] { fail_to_open(silence()); });
  }

  ~JournalActor() override {
    followers_.end_all(closing_ ? Result<void>{} : failure_.value_or(dropped_request()));
    if (after_)
      after_->last = setup_.last;
    caf::anon_send(setup_.room, msg::JournalClosed{setup_.last, stored_ == recorded_});
  }

  // -- From the room and its turns --------------------------------------------------------------

  void on(msg::Record& record) {
    if (!closing_)
      add(record);
  }

  void on(msg::Note& note) {
    if (closing_)
      return;
    // Nothing follows a turn's end but what its agent's own runs do.
    const auto turn = turns_.find(note.turn);
    add(note.entry, turn != turns_.end() && !turn->second.progress->ended ? note.turn : TurnId{});
    ++recorded_;
  }

  void on(msg::Draft& draft) {
    if (unstored_.empty())
      followers_.publish(std::move(draft.delta));
    else
      unstored_.emplace_back(std::move(draft.delta));
  }

  void on(msg::AwaitStored& await, Promise<void> done) {
    if (closing_)
      return done.answer(dropped_request());
    waiters_.push_back({recorded_, await.patient, std::move(done)});
    due_ = recorded_;
  }

  void on(msg::MarkCancelled& mark) {
    if (const auto turn = turns_.find(mark.turn); turn != turns_.end()) {
      turn->second.cancelled = true;
      due_ = turn->second.version = ++recorded_;
    }
  }

  void on(msg::EndTurn& end) {
    if (const auto turn = turns_.find(end.outcome.turn); turn != turns_.end())
      end_turn(*turn->second.progress, std::move(end.outcome));
  }

  void on(msg::JournalSettings& settings) {
    setup_.settings = settings;
    followers_.show_tool_names(settings.tool_names);
  }

  /// What is not stored goes first, or it would come back.
  void on(msg::EraseJournal&, Promise<void> done) {
    erasure_.emplace(std::move(done));
    ask(handle<msg::Journal>(), msg::AwaitStored{false}, [this](const Result<void>& stored) {
      unerased_ = stored;
      ledger_->erase_journal(setup_.room_id, mailer<msg::JournalErased>());
    });
  }

  void on(msg::CloseJournal& close) {
    for (auto& outcome : close.outcomes) {
      msg::EndTurn end{std::move(outcome)};
      on(end);
    }
    closing_ = true;
    due_ = recorded_;
    after_ = std::move(close.after);
    pause_.stop();
    if (!after_)
      return;
    // Nothing may wait on a room that is gone, and a promise would keep this actor alive.
    waiters_.clear();
    erasure_.reset();
  }

  // -- From followers ---------------------------------------------------------------------------

  void on(msg::FollowJournal& follow) {
    ++follows_seen_;
    followers_.add(follow);
    if (follow.bounce)
      follow.bounce->cancel();
  }

  void on(msg::MoreEntries& more) { followers_.on_more({sender().id(), more.ticket}); }
  void on(msg::Unwatch& unwatch) { followers_.remove(unwatch.observer, unwatch.ticket); }
  void on(msg::PageRead& read) { followers_.on(read); }

  // -- From the ledger --------------------------------------------------------------------------

  void on(msg::HeadRead& read) {
    deadline_.stop();
    if (!read.head)
      return fail_to_open(read.head.error());
    setup_.last = read.head->last;
    followers_.begin(setup_.last);
    std::vector<RecoveredTurn> recovered;
    for (auto& open : read.head->open)
      if (auto turn = recover(open))
        recovered.push_back(std::move(*turn));
    tell(setup_.room, msg::JournalOpened{std::move(recovered)});
  }

  void on(msg::Appended& appended) {
    const auto write = *std::exchange(writing_, std::nullopt);
    if (!appended.result)
      return on_failure(appended.result.error(), write);
    failure_.reset();
    failures_ = 0;
    deadline_.stop();
    on_stored(write);
  }

  void on(msg::JournalErased& erased) {
    if (erased.result)
      followers_.on_erased();
    if (erasure_)
      erasure_->answer(erased.result ? unerased_ : erased.result);
  }

  void settle() override {
    if (stored_ < recorded_ && !writing_)
      write_when_due();
    if (const msg::JournalUse use{follows_seen_, !followers_.empty(), failure_.has_value()};
        std::exchange(told_use_, use) != use)
      tell(setup_.room, use);
    answer_waiters([this](const Waiter& waiter) { return waiter.version <= stored_; }, {});
    followers_.settle();
    if (closing_ && stored_ == recorded_)
      quit();
  }

private:
  /// Counts all that has been recorded.
  using Version = Serial<struct VersionTag>;

  struct Turn {
    std::shared_ptr<const TurnProgress> progress;
    bool resumes = false;
    bool cancelled = false;
    /// Of its last change.
    Version version;
  };

  struct Write {
    Version version;
    Seq last;
    /// It was begun after the journal was told to close.
    bool final = false;
  };

  struct Waiter {
    Version version;
    bool patient;
    Promise<void> done;
  };

  static Error silence() {
    return {Errc::storage_failed, "the store did not answer in time", true};
  }

  void on_down(const caf::actor_addr& other) override { followers_.remove(other, std::nullopt); }

  void fail_to_open(const Error& error) {
    tell(setup_.room, msg::JournalOpened{*(failure_ = error)});
    quit();
  }

  /// Ends a turn that cannot go on, and gives any other.
  std::optional<RecoveredTurn> recover(OpenTurn& open) {
    const auto id = open.stored.turn;
    const bool has_outcome = open.stored.outcome.present();
    auto progress = progress_in(id, open.state);
    msg::Record found{
        id, {}, std::make_shared<const TurnProgress>(progress), open.request.resumes, true};
    if (!open.state.present())
      found.entries.push_back(entry::turn_queued(open.request.prompt, open.request.metadata));
    add(found);
    if (open.request.resumes && !has_outcome && !progress.ended && !progress.cancelled)
      return RecoveredTurn{id, std::move(open.request), std::move(progress)};
    auto outcome =
        progress.cancelled ? TurnOutcome{id, TurnStatus::cancelled} : interrupted_turn(id);
    end_turn(std::move(progress), has_outcome ? turn_outcome_in(open.stored.outcome) : outcome,
             has_outcome);
    return std::nullopt;
  }

  void end_turn(TurnProgress progress, TurnOutcome outcome, bool as_it_is = false) {
    if (!as_it_is) {
      outcome.model = progress.model;
      outcome.usage = progress.usage_with_estimates();
    } else if (!progress.ended) {
      // The outcome was saved later than these estimates, and knows better.
      progress.model_requests.clear();
    }
    msg::Record last{.turn = outcome.turn, .urgent = true};
    last.entries = end_all(progress, std::move(outcome), setup_.world->wall_time());
    last.progress = std::make_shared<const TurnProgress>(std::move(progress));
    add(last);
  }

  void add(const NewEntry& each, TurnId turn) {
    const auto& settings = setup_.settings;
    auto entry =
        place(each, {setup_.last.value + 1}, turn, setup_.world->wall_time(), settings.value_bytes);
    unstored_.emplace_back(settings.tool_names ? std::move(entry)
                                               : without_tool_names(std::move(entry)));
    ++setup_.last;
  }

  void add(msg::Record& record) {
    for (const auto& each : record.entries)
      add(each, record.turn);
    auto& turn = turns_[record.turn];
    turn = {std::move(record.progress), record.resumes, turn.cancelled, ++recorded_};
    if (record.urgent)
      due_ = recorded_;
  }

  void write_when_due() {
    if (ledger_ == nullptr)
      return on_stored({recorded_, setup_.last});
    if (due_ > stored_ && (!pause_.running() || failures_ == 0))
      write();
    else if (!pause_.running())
      pause_.start(write_delay, [this] { due_ = recorded_; });
  }

  void write() {
    JournalWrite write{.labels = setup_.settings.labels};
    for (const auto& item : unstored_)
      if (const auto* entry = std::get_if<JournalEntry>(&item))
        write.entries.push_back(*entry);
    for (const auto& [id, turn] : turns_) {
      if (turn.version <= stored_)
        continue;
      auto progress = *turn.progress;
      progress.cancelled = progress.cancelled || turn.cancelled;
      write.states.push_back({id, progress.finished() ? Json{} : to_json(progress, turn.resumes)});
    }
    pause_.stop();
    writing_ = {recorded_, setup_.last, closing_};
    if (!deadline_.running())
      start_deadline();
    ledger_->append(setup_.room_id, std::move(write), mailer<msg::Appended>());
  }

  void on_stored(const Write& write) {
    stored_ = write.version;
    std::erase_if(turns_, [this](const auto& turn) {
      return turn.second.version <= stored_ && turn.second.progress->finished();
    });
    for (; !unstored_.empty(); unstored_.pop_front()) {
      if (const auto* entry = std::get_if<JournalEntry>(&unstored_.front());
          entry != nullptr && entry->seq > write.last)
        break;
      followers_.publish(unstored_.front());
    }
  }

  void on_failure(const Error& cause, const Write& write) {
    failure_ =
        Error{Errc::storage_failed, "the journal could not be written: " + cause.detail, true};
    if (write.final)
      return quit();
    if (!closing_)
      pause_.start(write_retries.after(++failures_), [] {});
    settle(); // The room hears of it before those who wait do.
    answer_waiters([](const Waiter& waiter) { return !waiter.patient; }, *failure_);
  }

  void start_deadline() {
    deadline_.start(ledger_patience, [this] {
      if (closing_)
        return quit();
      failure_ = failure_.value_or(silence());
      settle();
      tell(setup_.room, msg::JournalStalled{*failure_});
      answer_waiters([](const Waiter&) { return true; }, *failure_);
      start_deadline();
    });
  }

  void answer_waiters(const std::function<bool(const Waiter&)>& which, const Result<void>& result) {
    waiters_.remove_if([&](Waiter& waiter) {
      if (!which(waiter))
        return false;
      waiter.done.answer(result);
      return true;
    });
  }

  /// Its `last` is kept up to date.
  Setup setup_;
  JournalLedger* ledger_ = journal_ledger(*setup_.world);
  std::shared_ptr<AfterJournal> after_;
  Followers followers_{*this, setup_.room_id, ledger_};
  std::uint64_t follows_seen_ = 0;
  msg::JournalUse told_use_;

  /// Entries, and the deltas that came after the first of them.
  std::deque<JournalItem> unstored_;
  /// Those with something open, or not yet stored.
  std::map<TurnId, Turn> turns_;
  Version recorded_;
  /// Up to here it is written at once.
  Version due_;
  Version stored_;
  std::optional<Write> writing_;
  std::list<Waiter> waiters_;
  bool closing_ = false;
  /// Until a write succeeds.
  std::optional<Error> failure_;
  unsigned failures_ = 0;

  std::optional<Promise<void>> erasure_;
  Result<void> unerased_;

  /// Before the next write.
  Timer pause_{*this};
  Timer deadline_{*this};
};

} // namespace

msg::Journal spawn_journal(caf::actor_system& system, JournalSetup setup) {
  return spawn_actor<JournalActor>(system, std::move(setup));
}

} // namespace roomhost
