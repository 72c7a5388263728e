#pragma once

#include <roomhost/actors/turn/context.hpp>

namespace roomhost {

inline constexpr std::uint64_t questions_per_turn = 100'000;

/// How an approval has ended.
struct Verdict {
  bool approved = false;
  /// A person gave it, and no deadline or abort.
  bool by_person = false;
  /// The person's reason, or else why there was no answer.
  std::string reason;
};

/// A turn's open questions. Each is stored before it is shown, and each answer before it is acted
/// on.
class Questions {
public:
  /// The agent's own id for its question, or a server's request. An approval has neither.
  using Asker = std::variant<std::monostate, std::string, msg::ServerAsked>;
  using OnVerdict = std::function<void(const std::string& tool, const Verdict&)>;

  Questions(TurnContext& turn, OnVerdict on_verdict);

  bool any_open() const { return !turn_.progress.questions.empty(); }
  bool any_shown() const;
  std::vector<OpenQuestion> shown() const;

  void pose(Question question, Asker asker = {});
  void answer(msg::AnswerQuestion& given, Promise<void> done);

  /// Each closes those that need no answer any more.
  void on(const step::AskWithdrawn& withdrawn);
  void on(const msg::ServerAskWithdrawn& withdrawn);
  void withdraw_approval(const std::string& tool);
  /// The agent has gone, and only approvals outlive it.
  void withdraw_all_but_approvals();

  void refuse_all(const std::string& why);
  /// Keeps the timer on the earliest deadline.
  void settle();

private:
  struct Asking {
    Asker asker;
    bool shown = false;
  };

  std::vector<OpenQuestion>::iterator find(QuestionId id) const;
  void withdraw(const std::function<bool(const Question&, const Asker&)>& which);
  void close(QuestionId id, QuestionOutcome outcome, const Answer& answer, Verdict verdict);
  void reply(const Question& question, Asker asker, const Answer& answer, const Verdict& verdict);

  TurnContext& turn_;
  OnVerdict on_verdict_;
  std::map<QuestionId, Asking> asking_;
  QuestionId timed_;
  Timer deadline_{turn_.actor};
};

} // namespace roomhost
