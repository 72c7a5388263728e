#include <roomhost/actors/turn/questions.hpp>

#include <roomhost/messages/elicitation.hpp>

#include <algorithm>

namespace roomhost {
namespace {

constexpr std::size_t most_open_questions = 64;

} // namespace

Questions::Questions(TurnContext& turn, OnVerdict on_verdict)
    : turn_{turn}, on_verdict_{std::move(on_verdict)} {
  for (const auto& open : turn_.progress.questions)
    asking_[open.question.id].shown = true;
}

bool Questions::any_shown() const {
  return std::any_of(asking_.begin(), asking_.end(),
                     [](const auto& each) { return each.second.shown; });
}

std::vector<OpenQuestion> Questions::shown() const {
  auto all = turn_.progress.questions;
  std::erase_if(all, [this](const auto& open) { return !asking_.at(open.question.id).shown; });
  return all;
}

std::vector<OpenQuestion>::iterator Questions::find(QuestionId id) const {
  auto& all = turn_.progress.questions;
  return std::find_if(all.begin(), all.end(),
                      [id](const auto& open) { return open.question.id == id; });
}

void Questions::pose(Question question, Asker asker) {
  auto& progress = turn_.progress;
  if (turn_.stopped_because || asking_.size() >= most_open_questions ||
      progress.questions_asked + 1 >= questions_per_turn)
    return reply(question, std::move(asker), {},
                 {.reason = turn_.stopped_because.value_or("too many questions are open")});
  const auto id =
      question.id = {turn_.setup.turn.value * questions_per_turn + ++progress.questions_asked};
  asking_[id].asker = std::move(asker);
  progress.questions.push_back(
      {turn_.setup.turn, std::move(question), turn_.wall_time() + turn_.limits().question_timeout});
  turn_.record(entry::question_opened(progress.questions.back()));
  turn_.when_stored([this, id](const Result<void>& stored) {
    if (!asking_.contains(id))
      return;
    if (!stored)
      return close(id, QuestionOutcome::cancelled, {},
                   {.reason = "the question could not be stored"});
    asking_[id].shown = true;
    turn_.report(find(id)->question);
  });
}

void Questions::answer(msg::AnswerQuestion& given, Promise<void> done) {
  if (!asking_.contains(given.question))
    return done.answer(no_such_question());
  if (const auto allowed = check_answer(find(given.question)->question, given.answer); !allowed)
    return done.answer(allowed);
  turn_.progress.resumes = 0;
  close(given.question, given.answer ? QuestionOutcome::answered : QuestionOutcome::cancelled,
        given.answer, {given.answer == "Approve", true, std::move(given.reason)});
  turn_.when_stored([done = std::make_shared<Promise<void>>(std::move(done))](
                        const Result<void>& stored) { done->answer(stored); });
}

void Questions::on(const step::AskWithdrawn& withdrawn) {
  withdraw([&](const Question&, const Asker& asker) {
    const auto* id = std::get_if<std::string>(&asker);
    return id != nullptr && *id == withdrawn.id;
  });
}

void Questions::on(const msg::ServerAskWithdrawn& withdrawn) {
  withdraw([&](const Question&, const Asker& asker) {
    const auto* asked = std::get_if<msg::ServerAsked>(&asker);
    return asked != nullptr && asked->call == withdrawn.call &&
           (withdrawn.id == InputId{} || asked->request.id == withdrawn.id);
  });
}

void Questions::withdraw_approval(const std::string& tool) {
  withdraw([&](const Question& question, const Asker&) {
    return question.tool && question.tool->id == tool;
  });
}

void Questions::withdraw_all_but_approvals() {
  withdraw([](const Question& question, const Asker&) { return !question.tool; });
}

void Questions::withdraw(const std::function<bool(const Question&, const Asker&)>& which) {
  std::erase_if(turn_.progress.questions, [&](const OpenQuestion& open) {
    if (!which(open.question, asking_.at(open.question.id).asker))
      return false;
    turn_.record(entry::question_closed(open.question, QuestionOutcome::cancelled));
    asking_.erase(open.question.id);
    return true;
  });
}

void Questions::refuse_all(const std::string& why) {
  while (!asking_.empty())
    close(asking_.begin()->first, QuestionOutcome::cancelled, {}, {.reason = why});
}

void Questions::close(QuestionId id, QuestionOutcome outcome, const Answer& answer,
                      Verdict verdict) {
  const auto open = find(id);
  auto question = std::move(open->question);
  turn_.progress.questions.erase(open);
  turn_.record(entry::question_closed(question, outcome, answer, verdict.reason), true);
  auto asker = std::move(asking_.extract(id).mapped().asker);
  if (!answer || question.tool)
    return reply(question, std::move(asker), answer, verdict);
  turn_.when_stored([=, this, agent = turn_.agent](const Result<void>& stored) {
    if (agent == turn_.agent)
      reply(question, asker, stored ? answer : std::nullopt, verdict);
  });
}

void Questions::reply(const Question& question, Asker asker, const Answer& answer,
                      const Verdict& verdict) {
  if (question.tool)
    return on_verdict_(question.tool->id, verdict);
  if (auto* id = std::get_if<std::string>(&asker))
    return turn_.actor.tell(turn_.agent, msg::GiveAnswer{std::move(*id), answer});
  if (auto* asked = std::get_if<msg::ServerAsked>(&asker)) {
    if (verdict.by_person && !verdict.reason.empty())
      turn_.actor.tell(
          turn_.agent,
          msg::CallRemark{asked->call, "The user, asked by the tool, said: " + verdict.reason});
    asked->request.answer(elicitation_result(answer));
  }
}

void Questions::settle() {
  const auto& all = turn_.progress.questions;
  const auto next =
      std::min_element(all.begin(), all.end(), [](const auto& one, const auto& other) {
        return one.expires_at < other.expires_at;
      });
  if (next == all.end())
    return deadline_.stop();
  if (std::exchange(timed_, next->question.id) == next->question.id && deadline_.running())
    return;
  deadline_.start(std::max<caf::timespan>(next->expires_at - turn_.wall_time(), {}), [this] {
    close(timed_, QuestionOutcome::timed_out, {},
          {.reason = "nobody answered before the deadline"});
  });
}

} // namespace roomhost
