#include <roomhost/actors/turn/turn.hpp>

#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/actors/turn/model_usage.hpp>
#include <roomhost/actors/turn/resume_note.hpp>
#include <roomhost/actors/turn/tool_calls.hpp>
#include <roomhost/actors/turn/turn_checkpoints.hpp>
#include <roomhost/actors/world_messages.hpp>
#include <roomhost/messages/elicitation.hpp>
#include <roomhost/messages/to_json.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr std::size_t partial_text_bytes = 4 * mib;
constexpr unsigned most_idle_resumes = 3;
constexpr std::size_t most_held_steers = 32;
/// A store that has not answered by now is not waited for.
constexpr Millis save_timeout{5000};

/// The agent meets these as a refused request or a kill, and may end its run in any way.
bool is_felt_by_agent(const Error& cause) {
  return cause.code == Errc::budget_exceeded || cause.code == Errc::credentials_refused ||
         cause.code == Errc::limit_exceeded;
}

class TurnActor final : public Actor {
public:
  static constexpr const char* name = "turn";
  using Handle = AcceptsAll<msg::RunListener, msg::QueuedTurn, msg::ModelUser,
                            Accepts<msg::TurnSaved, msg::Recorded>>;
  using Setup = TurnSetup;

  TurnActor(caf::scheduled_actor& self, Setup setup) : Actor{self}, turn_{*this, std::move(setup)} {
    outcome_.turn = setup_.turn;
  }

  // -- From the room ----------------------------------------------------------------------------

  void on(msg::BeginTurn& begin) {
    if (phase_ != Phase::queued)
      return;
    phase_ = Phase::running;
    turn_.generation = begin.generation;
    turn_.agent = std::move(begin.agent);
    turn_.settings = std::move(begin.settings);
    turn_.trace = std::move(begin.trace);
    checkpoints_.record_start(std::move(begin.workspace),
                              [this, relay = begin.relay] { start(relay); });
  }

  void on(msg::NameToolsInSpans& naming) { turn_.names_tools = naming.named; }

  void on(msg::AbortTurn& aborted) {
    checkpoints_.hurry();
    if (phase_ == Phase::running && prompted_)
      return abort(std::move(aborted.error), std::move(aborted.reason));
    if (phase_ >= Phase::finalizing)
      return;
    turn_.generation = aborted.generation;
    finalize(aborted.error ? TurnStatus::failed : TurnStatus::cancelled,
             aborted.error ? aborted.error : aborted.reason);
  }

  /// A turn from an earlier host is told this too.
  void on(msg::InterruptTurn& interrupted) {
    if (phase_ == Phase::finalizing)
      checkpoints_.hurry();
    else if (phase_ == Phase::running && turn_.stopped_because)
      finalize(TurnStatus::cancelled, std::nullopt);
    else if (phase_ == Phase::running || (phase_ == Phase::queued && !interruption_))
      interrupt(interrupted.cause);
  }

  void on(msg::LeaveTurn&) {
    if (phase_ >= Phase::finalizing)
      return;
    turn_.report(Activity{});
    quit();
  }

  void on(msg::AnswerQuestion& given, Promise<void> done) {
    questions_.answer(given, std::move(done));
  }
  void on(msg::ListQuestions&, Promise<std::vector<OpenQuestion>> done) {
    done.answer(questions_.shown());
  }

  void on(msg::Steer& steer, Promise<void> done) {
    if (phase_ != Phase::running || !prompted_ || turn_.stopped_because)
      return done.answer(not_running());
    if (progress_.held_steers >= most_held_steers)
      return done.answer(Error{
          Errc::at_capacity,
          fmt::format("{} steers already wait for the model's next step", most_held_steers), true});
    ++progress_.held_steers;
    turn_.note_progress();
    ask(turn_.agent, std::move(steer),
        [this, done = std::make_shared<Promise<void>>(std::move(done))](const Result<void>& held) {
          // Whoever is told that it is held will hear if a crash drops it.
          if (held)
            return turn_.when_stored([done](const Result<void>&) { done->answer({}); },
                                     {.patient = false});
          forget_steer();
          done->answer(held.error().code == Errc::unsupported ? held : not_running());
        });
  }

  /// The feed ends a turn's watches with its last event, so one that comes later is dropped.
  void on(msg::Watch& watch) {
    if (!announced_)
      tell(setup_.feed, std::move(watch));
  }

  void on(msg::Close&) {
    // Its room has died. Where there is a journal, that gives it its outcome.
    if (!progress_.ended && journal_ledger(*setup_.world) == nullptr)
      setup_.world->save_turn(setup_.room_id, interrupted_by_crash(setup_.turn),
                              [](const Result<void>&) {});
    questions_.refuse_all("the turn was over before anyone answered");
    calls_.end_all();
    usage_.end();
    record_drafts(true);
    tell(turn_.agent, msg::AbortRun{});
    turn_.send_records();
    turn_.report(Activity{});
    quit();
  }

  // -- From the agent ---------------------------------------------------------------------------

  /// What an agent that the turn has left behind still says is dropped.
  template <Message M>
  void on(M& report) {
    if (turn_.agent && sender() == turn_.agent.address())
      take(report);
  }

  // -- From the model relay ---------------------------------------------------------------------

  void on(msg::ModelUsed& used) {
    if (usage_.from_relay())
      usage_.on(used);
  }

  void on(msg::ModelFailed& failed) {
    if (usage_.from_relay())
      usage_.on(failed);
  }

  void on(msg::ModelDenied& denied) {
    if (!usage_.from_relay() || phase_ != Phase::running || !prompted_)
      return;
    denied.error.retryable = denied.error.retryable && progress_.tools_used == 0;
    abort(std::move(denied.error));
  }

  // -- From the store ---------------------------------------------------------------------------

  void on(msg::Recorded& recorded) { checkpoints_.on(recorded); }

  void on(msg::TurnSaved& saved) {
    if (!std::exchange(saving_, false))
      return;
    outcome_.stored = static_cast<bool>(saved.result);
    if (!saved.result)
      warn_unsaved(saved.result.error());
  }

  void settle() override {
    if (phase_ == Phase::waiting && !questions_.any_open())
      become_ready();
    turn_.send_records();
    questions_.settle();
    if (prompted_ && phase_ == Phase::running && shown_waiting_ != questions_.any_shown())
      report_activity();
    if (phase_ != Phase::finalizing || !last_event_out_ || saving_)
      return;
    phase_ = Phase::finalized;
    save_deadline_.stop();
    tell(setup_.room, msg::TurnFinalized{std::move(outcome_), agent_hung_});
    if (!turn_.agent)
      quit();
  }

private:
  /// A turn is `waiting` while it has no agent, and an approval is open.
  enum class Phase { queued, waiting, running, finalizing, finalized };

  /// The room aborts it, and so it still ends as any turn does.
  void on_crash(const Error& error) override { tell(setup_.room, msg::Crashed{error}); }

  // -- Running ----------------------------------------------------------------------------------

  void start(const msg::ModelRelay& relay) {
    const bool resumed = std::exchange(progress_.begun, true);
    progress_.resumes += resumed ? 1 : 0;
    progress_.interrupted = false;
    progress_.model = turn_.settings->agent->model;
    turn_.record(
        {resumed ? EntryType::turn_resumed : EntryType::turn_started,
         JsonObject{}.add("generation", turn_.generation).add("model", progress_.model).json()});
    usage_.begin(relay);
    turn_.when_stored([this, agent = turn_.agent](const Result<void>& stored) {
      if (phase_ == Phase::running && agent == turn_.agent)
        stored ? prompt() : finalize(TurnStatus::failed, stored.error());
    });
  }

  void prompt() {
    prompted_ = true;
    if (!std::exchange(reported_start_, true))
      turn_.report(event::TurnStarted{});
    doing_ = {ActivityKind::thinking};
    report_activity();
    auto prompt = progress_.in_conversation ? Prompt{resume_note(progress_.calls)}
                  : setup_.resumes          ? setup_.prompt
                                            : std::move(setup_.prompt);
    tell(turn_.agent,
         msg::RunPrompt{handle<msg::RunListener>(), std::move(prompt),
                        progress_.in_conversation ? std::optional{setup_.prompt} : std::nullopt});
    deadline_.start(turn_.limits().turn_timeout, [this] {
      abort(over_limit(Errc::timed_out, "the turn took too long", turn_.limits(),
                       &Limits::turn_timeout));
    });
  }

  void take(step::Doing& doing) {
    doing_ = std::move(doing.activity);
    report_activity();
  }

  /// The agent does not know when an approval or a server's question is open.
  void report_activity() {
    shown_waiting_ = questions_.any_shown();
    turn_.report(shown_waiting_ ? Activity{ActivityKind::waiting} : doing_);
  }

  void take(step::Said& said) {
    draft(EntryType::message, draft_text_, said.delta.substr(said.separator_bytes));
    if (phase_ != Phase::running)
      return;
    if (outcome_.text.size() < partial_text_bytes)
      outcome_.text += said.delta;
    turn_.report(event::TurnText{std::move(said.delta)});
  }

  void take(step::Thought& thought) {
    draft(EntryType::thinking, draft_thinking_, std::move(thought.delta));
  }

  void draft(EntryType kind, std::string& text, std::string delta) {
    if (delta.empty() || text.size() >= partial_text_bytes)
      return;
    text += delta;
    tell(setup_.journal, msg::Draft{{setup_.turn, kind, std::move(delta)}});
  }

  void take(step::Replied& reply) {
    if (!reply.thinking.empty())
      draft_thinking_ = std::move(reply.thinking);
    if (!reply.text.empty())
      draft_text_ = std::move(reply.text);
    record_drafts(false);
    progress_.in_conversation = true;
    calls_.on_reply();
    turn_.note_progress();
  }

  void record_drafts(bool partial) {
    for (const auto& [kind, text] :
         {std::pair{EntryType::thinking, &draft_thinking_}, {EntryType::message, &draft_text_}})
      if (!text->empty())
        turn_.record({kind, JsonObject{}
                                .add("text", std::exchange(*text, {}))
                                .add("partial", partial ? std::optional{true} : std::nullopt)
                                .json()});
  }

  void forget_steer() {
    if (progress_.held_steers == 0)
      return;
    --progress_.held_steers;
    turn_.note_progress();
  }

  void take(step::Steered& steered) {
    forget_steer();
    turn_.record({EntryType::turn_steered, JsonObject{}.add("prompt", steered.text).json()});
  }

  void take(step::Noted& noted) { turn_.record(entry::notice(noted.code, noted.detail)); }
  void take(step::Spent& spent) { usage_.on(spent); }
  void take(step::ResultsKept&) { calls_.on_results_kept(); }
  void take(step::ToolStarted& started) { calls_.on(started); }
  void take(step::ToolProposed& proposed) { calls_.on(proposed); }
  void take(step::ToolEnded& ended) { calls_.on(ended); }
  void take(msg::CallProposed& proposed) { calls_.on(proposed); }
  void take(msg::CallConcluded& concluded) { calls_.on(concluded); }
  void take(step::AskWithdrawn& withdrawn) { questions_.on(withdrawn); }
  void take(msg::ServerAskWithdrawn& withdrawn) { questions_.on(withdrawn); }

  void take(step::Asked& asked) {
    questions_.pose({{}, std::move(asked.title), std::move(asked.options)}, std::move(asked.id));
  }

  void take(msg::ServerAsked& asked) {
    auto question = question_of(asked.request);
    questions_.pose(std::move(question), std::move(asked));
  }

  void take(step::PromptEnded& ended) {
    if (phase_ != Phase::running)
      return;
    if (ended.agent_gone && setup_.resumes && !turn_.stopped_because)
      return interrupt(*ended.error);
    if (ended.unverified)
      verify(ended);
    // The relay has cut its request off, which it may have seen before the abort.
    if (turn_.stopped_because && usage_.relayed() && !ended.agent_gone &&
        ended.status == TurnStatus::failed)
      ended = {.status = TurnStatus::cancelled, .text = std::move(ended.text)};
    if (!ended.text.empty() || ended.status == TurnStatus::completed)
      outcome_.text = std::move(ended.text);
    agent_runs_on_ = !ended.agent_gone && !turn_.stopped_because;
    finalize(ended.status, std::move(ended.error));
  }

  /// What such an agent said last is its own report of the failure, and no answer.
  void verify(step::PromptEnded& ended) {
    if (const auto& failure = usage_.failure()) {
      ended = {TurnStatus::failed, "",
               Error{Errc::agent_failed, "the agent could not finish the turn: " + *failure}};
      outcome_.text.clear();
      draft_text_.clear();
    } else if (ended.status == TurnStatus::completed) {
      step::Replied last{ended.text};
      take(last);
    }
  }

  // -- Losing the agent -------------------------------------------------------------------------

  void interrupt(const Error& cause) {
    phase_ = Phase::waiting;
    interruption_ = cause;
    checkpoints_.give_up();
    deadline_.stop();
    turn_.agent = nullptr;
    usage_.end();
    record_loose_ends();
    questions_.withdraw_all_but_approvals();
    calls_.carry_over();
    if (!std::exchange(progress_.interrupted, true))
      turn_.record(entry::notice("interrupted", cause.message()), true);
    prompted_ = false;
    // This host's events have not shown them.
    if (!reported_start_)
      for (const auto& open : questions_.shown())
        turn_.report(open.question);
    turn_.report(Activity{questions_.any_open() ? ActivityKind::waiting : ActivityKind::idle});
    if (questions_.any_open())
      tell(setup_.room, msg::TurnInterrupted{setup_.turn, false, progress_.in_conversation});
  }

  void become_ready() {
    if (progress_.resumes >= most_idle_resumes)
      return finalize(
          TurnStatus::failed,
          Error{interruption_->code,
                fmt::format("the turn was resumed {} times with no progress; the last time, {}",
                            most_idle_resumes, interruption_->detail)});
    phase_ = Phase::queued;
    turn_.report(Activity{});
    tell(setup_.room, msg::TurnInterrupted{setup_.turn, true, progress_.in_conversation});
  }

  void record_loose_ends() {
    record_drafts(true);
    for (; progress_.held_steers > 0; --progress_.held_steers)
      turn_.record(entry::steer_dropped());
  }

  // -- Ending -----------------------------------------------------------------------------------

  void abort(std::optional<Error> cause, std::optional<Error> reason = std::nullopt) {
    if (turn_.stopped_because)
      return;
    abort_cause_ = std::move(cause);
    cancel_reason_ = std::move(reason);
    deadline_.stop();
    stop_asking(abort_cause_ ? abort_cause_ : cancel_reason_);
    // In this order, so that the agent does not take the broken replies for faults to try again.
    tell(turn_.agent, msg::AbortRun{});
    usage_.stop_requests();
    abort_deadline_.start(turn_.limits().close_timeout, [this] {
      agent_hung_ = true;
      finalize(TurnStatus::cancelled, std::nullopt);
    });
  }

  void stop_asking(const std::optional<Error>& why) {
    turn_.stopped_because = why ? "nobody had answered when it ended: " + why->detail
                                : "the turn was cancelled before anyone answered";
    questions_.refuse_all(*turn_.stopped_because);
  }

  void finalize(TurnStatus status, std::optional<Error> error) {
    phase_ = Phase::finalizing;
    deadline_.stop();
    abort_deadline_.stop();
    if (abort_cause_ && (status == TurnStatus::cancelled || is_felt_by_agent(*abort_cause_))) {
      status = TurnStatus::failed;
      error = abort_cause_;
    } else if (cancel_reason_ && status == TurnStatus::cancelled) {
      error = cancel_reason_;
    }
    if (!agent_runs_on_)
      usage_.end();
    checkpoints_.record_end([this, status, error] { conclude(status, error); });
  }

  void conclude(TurnStatus status, std::optional<Error> error) {
    outcome_ = {setup_.turn,
                status,
                std::move(outcome_.text),
                progress_.model,
                progress_.usage_with_estimates(),
                std::move(error)};
    progress_.ended = true;
    record_loose_ends();
    if (!agent_runs_on_)
      questions_.refuse_all("the turn ended before anyone answered");
    calls_.end_all(agent_runs_on_);
    turn_.record(entry::turn_ended(outcome_));
    turn_.when_stored([this](const Result<void>&) { announce(); }, {.patient = false});
    turn_.send_records();
    setup_.world->save_turn(setup_.room_id, outcome_, mailer<msg::TurnSaved>());
    saving_ = true;
    outcome_.stored = false;
    save_deadline_.start(save_timeout, [this] {
      announce();
      if (std::exchange(saving_, false))
        warn_unsaved({Errc::storage_failed, "the store did not answer in time"});
    });
  }

  /// After the journal has the end, so that whoever sees the event finds it there.
  void announce() {
    if (std::exchange(announced_, true))
      return;
    if (progress_.begun)
      turn_.report(Activity{});
    auto outcome = outcome_;
    outcome.stored = true;
    ask(setup_.feed, msg::ReportTurnEnd{turn_.generation, std::move(outcome)},
        [this](const Result<void>&) { last_event_out_ = true; });
  }

  void warn_unsaved(const Error& cause) const {
    const Error error{cause.code, fmt::format("the outcome of turn {} was not saved: {}",
                                              setup_.turn.value, cause.detail)};
    tell(setup_.feed, msg::Report{turn_.generation, {}, event::Warning{error}});
  }

  TurnContext turn_;
  Setup& setup_ = turn_.setup;
  TurnProgress& progress_ = turn_.progress;
  Questions questions_{
      turn_, [this](const auto& tool, const auto& verdict) { calls_.on_verdict(tool, verdict); }};
  ToolCalls calls_{turn_, questions_};
  ModelUsage usage_{turn_};
  TurnCheckpoints checkpoints_{turn_};

  Phase phase_ = Phase::queued;
  /// The present agent has been given its prompt.
  bool prompted_ = false;
  bool reported_start_ = false;
  Activity doing_;
  bool shown_waiting_ = false;
  /// Of the reply that is being written.
  std::string draft_text_;
  std::string draft_thinking_;
  /// The last one.
  std::optional<Error> interruption_;

  TurnOutcome outcome_;
  /// With one, the turn fails instead of being cancelled.
  std::optional<Error> abort_cause_;
  std::optional<Error> cancel_reason_;
  bool agent_hung_ = false;
  /// The prompt has ended by itself, so what is still open belongs to the agent's own runs.
  bool agent_runs_on_ = false;
  bool saving_ = false;
  bool announced_ = false;
  bool last_event_out_ = false;

  Timer deadline_{*this};
  Timer abort_deadline_{*this};
  Timer save_deadline_{*this};
};

} // namespace

msg::QueuedTurn spawn_turn(caf::actor_system& system, TurnSetup setup) {
  return spawn_actor<TurnActor>(system, std::move(setup));
}

TurnId turn_of(QuestionId question) {
  return {question.value / questions_per_turn};
}

} // namespace roomhost
