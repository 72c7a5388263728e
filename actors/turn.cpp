#include <roomhost/actors/turn.hpp>

#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/actors/world_messages.hpp>
#include <roomhost/messages/elicitation.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost {
namespace {

constexpr std::uint64_t questions_per_turn = 100'000;
constexpr std::size_t open_questions = 64;
constexpr std::size_t partial_text_bytes = 4 * mib;
/// A store that has not answered by now is not waited for.
constexpr Millis save_timeout{5000};

class TurnActor final : public Actor {
public:
  static constexpr const char* name = "turn";
  using Handle = AcceptsAll<msg::RunListener, msg::QueuedTurn, Accepts<msg::TurnSaved>>;
  using Setup = TurnSetup;

  TurnActor(caf::scheduled_actor& self, Setup setup) : Actor{self}, setup_{std::move(setup)} {
    outcome_.turn = setup_.turn;
  }

  // -- From the room ----------------------------------------------------------------------------

  void on(msg::BeginTurn& begin) {
    phase_ = Phase::running;
    generation_ = begin.generation;
    agent_ = std::move(begin.agent);
    settings_ = std::move(begin.settings);
    outcome_.model = settings_->agent->model;
    report(event::TurnStarted{});
    report(Activity{ActivityKind::thinking});
    tell(agent_, msg::RunPrompt{handle<msg::RunListener>(), std::move(setup_.prompt)});
    deadline_.start(limits().turn_timeout, [this] {
      abort(over_limit(Errc::timed_out, "the turn took too long", limits(), &Limits::turn_timeout));
    });
  }

  void on(msg::AbortTurn& aborted) {
    if (phase_ == Phase::running && !aborted_)
      cancel_reason_ = std::move(aborted.reason);
    if (phase_ == Phase::running)
      return abort(std::move(aborted.error));
    if (phase_ != Phase::queued)
      return;
    generation_ = aborted.generation;
    finalize(aborted.error ? TurnStatus::failed : TurnStatus::cancelled, aborted.error);
  }

  void on(msg::AnswerQuestion& given, Promise<void> done) {
    const auto open = questions_.find(given.question);
    if (open == questions_.end())
      return done.answer(Error{Errc::not_found, "no such question is open"});
    if (const auto allowed = check_answer(open->second.question, given.answer); !allowed)
      return done.answer(allowed);
    answer(given.question, std::move(given.answer));
    done.answer({});
  }

  /// The feed ends a turn's watches with its last event, so one that comes later is dropped.
  void on(msg::Watch& watch) {
    if (phase_ < Phase::finalizing)
      tell(setup_.feed, std::move(watch));
  }

  void on(msg::Close&) {
    if (phase_ < Phase::finalizing) // Its room has died.
      setup_.world->save_turn(setup_.room_id, interrupted_by_crash(setup_.turn),
                              [](const Result<void>&) {});
    refuse_questions();
    report(Activity{});
    quit();
  }

  // -- From the agent ---------------------------------------------------------------------------

  void on(step::Doing& doing) {
    doing_ = std::move(doing.activity);
    report_activity();
  }

  void on(step::Said& said) {
    if (phase_ != Phase::running)
      return;
    if (outcome_.text.size() < partial_text_bytes)
      outcome_.text += said.delta;
    report(event::TurnText{std::move(said.delta)});
  }

  void on(step::Spent& spent) {
    if (phase_ != Phase::running)
      return;
    auto& usage = outcome_.usage;
    usage.input += spent.usage.input;
    usage.output += spent.usage.output;
    usage.cache_read += spent.usage.cache_read;
    usage.cache_write += spent.usage.cache_write;
    usage.cost += spent.usage.cost;
  }

  void on(step::Asked& asked) {
    pose({{}, std::move(asked.title), std::move(asked.options)}, std::move(asked.id));
  }

  void on(step::AskWithdrawn& withdrawn) {
    std::erase_if(questions_, [&](const auto& open) {
      const auto* id = std::get_if<std::string>(&open.second.asker);
      return id != nullptr && *id == withdrawn.id;
    });
  }

  void on(msg::ServerAsked& asked) {
    auto question = question_of(asked.request);
    pose(std::move(question), std::move(asked));
  }

  void on(msg::ServerAskWithdrawn& withdrawn) {
    std::erase_if(questions_, [&](const auto& open) {
      const auto* asked = std::get_if<msg::ServerAsked>(&open.second.asker);
      return asked != nullptr && asked->call == withdrawn.call &&
             (withdrawn.id == InputId{} || asked->request.id == withdrawn.id);
    });
  }

  void on(step::PromptEnded& ended) {
    if (phase_ != Phase::running)
      return;
    if (!ended.text.empty() || ended.status == TurnStatus::completed)
      outcome_.text = std::move(ended.text);
    finalize(ended.status, std::move(ended.error));
  }

  // -- From the store ---------------------------------------------------------------------------

  void on(msg::TurnSaved& saved) {
    if (!save_deadline_.running())
      return;
    save_deadline_.stop();
    outcome_.stored = static_cast<bool>(saved.result);
    if (!saved.result)
      tell(setup_.feed,
           msg::Report{generation_, {}, event::Warning{unsaved(saved.result.error())}});
  }

  void settle() override {
    time_questions();
    if (phase_ == Phase::running && shown_waiting_ == questions_.empty())
      report_activity();
    if (phase_ != Phase::finalizing || announcing_ || save_deadline_.running())
      return;
    phase_ = Phase::finalized;
    tell(setup_.room, msg::TurnFinalized{std::move(outcome_), agent_hung_});
    if (!agent_)
      quit();
  }

private:
  enum class Phase { queued, running, finalizing, finalized };

  /// The agent's own id for its question, or a server's request.
  using Asker = std::variant<std::string, msg::ServerAsked>;

  struct Open {
    Question question;
    Asker asker;
    Time deadline;
  };

  /// The room aborts it, and so it still ends as any turn does.
  void on_crash(const Error& error) override { tell(setup_.room, msg::Crashed{error}); }

  const Limits& limits() const { return settings_->limits; }
  void report(EventBody body) {
    tell(setup_.feed, msg::Report{generation_, setup_.turn, std::move(body)});
  }

  /// The agent does not know when a server's question is open.
  void report_activity() {
    shown_waiting_ = !questions_.empty();
    report(shown_waiting_ && doing_.kind != ActivityKind::waiting ? Activity{ActivityKind::waiting}
                                                                  : doing_);
  }

  void abort(std::optional<Error> cause) {
    if (std::exchange(aborted_, true))
      return;
    abort_cause_ = std::move(cause);
    deadline_.stop();
    refuse_questions();
    tell(agent_, msg::AbortRun{});
    if (phase_ != Phase::running)
      return;
    abort_deadline_.start(limits().close_timeout, [this] {
      agent_hung_ = true;
      finalize(TurnStatus::cancelled, std::nullopt);
    });
  }

  void finalize(TurnStatus status, std::optional<Error> error) {
    phase_ = Phase::finalizing;
    abort_deadline_.stop();
    if (abort_cause_ && status == TurnStatus::cancelled) {
      status = TurnStatus::failed;
      error = abort_cause_;
    } else if (cancel_reason_ && status == TurnStatus::cancelled) {
      error = cancel_reason_;
    }
    outcome_.status = status;
    outcome_.error = std::move(error);
    outcome_.stored = false;
    auto to_save = outcome_;
    to_save.stored = true;
    if (agent_)
      report(Activity{});
    ask(setup_.feed, msg::ReportTurnEnd{generation_, to_save},
        [this](const Result<void>&) { announcing_ = false; });
    announcing_ = true;
    setup_.world->save_turn(setup_.room_id, std::move(to_save), mailer<msg::TurnSaved>());
    save_deadline_.start(save_timeout, [this] {
      const auto late = unsaved({Errc::storage_failed, "the store did not answer in time"});
      tell(setup_.feed, msg::Report{generation_, {}, event::Warning{late}});
    });
  }

  Error unsaved(const Error& cause) const {
    return {cause.code, "the outcome of turn " + std::to_string(setup_.turn.value) +
                            " was not saved: " + cause.detail};
  }

  void pose(Question question, Asker asker) {
    if (aborted_ || questions_.size() >= open_questions || ++asked_ >= questions_per_turn)
      return reply(asker, std::nullopt);
    const auto id = question.id = {setup_.turn.value * questions_per_turn + asked_};
    report(question);
    questions_.emplace(
        id, Open{std::move(question), std::move(asker), now() + limits().question_timeout});
  }

  void answer(QuestionId question, Answer answer) {
    if (auto open = questions_.extract(question))
      reply(open.mapped().asker, std::move(answer));
  }

  void reply(Asker& asker, Answer answer) {
    if (auto* id = std::get_if<std::string>(&asker))
      tell(agent_, msg::GiveAnswer{std::move(*id), std::move(answer)});
    else
      std::get<msg::ServerAsked>(asker).request.answer(elicitation_result(answer));
  }

  void refuse_questions() {
    while (!questions_.empty())
      answer(questions_.begin()->first, std::nullopt);
  }

  /// Questions fall due in the order they were asked, so one timer serves all.
  void time_questions() {
    if (questions_.empty())
      return question_deadline_.stop();
    if (question_deadline_.running())
      return;
    const auto& [id, open] = *questions_.begin();
    question_deadline_.start(open.deadline - now(),
                             [this, due = id] { answer(due, std::nullopt); });
  }

  Setup setup_;
  Phase phase_ = Phase::queued;
  Generation generation_;
  msg::Agent agent_;
  std::shared_ptr<const RoomSettings> settings_;
  TurnOutcome outcome_;
  bool aborted_ = false;
  /// With one, the turn fails instead of being cancelled.
  std::optional<Error> abort_cause_;
  std::optional<Error> cancel_reason_;
  bool agent_hung_ = false;
  bool announcing_ = false;

  Activity doing_{ActivityKind::thinking};
  bool shown_waiting_ = false;
  std::uint64_t asked_ = 0;
  std::map<QuestionId, Open> questions_;

  Timer deadline_{*this};
  Timer abort_deadline_{*this};
  Timer question_deadline_{*this};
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
