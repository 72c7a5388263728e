#include <roomhost/node/commands/questioner.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>
#include <unistd.h>

namespace roomhost {
namespace {

std::string question_text(const Question& question) {
  auto text =
      (question.tool ? approval_text(question.title, question.tool->arguments) : question.title) +
      '\n';
  if (!question.server.empty())
    text =
        fmt::format("Server {} asks: {}\n", in_quotes(question.server), printable(question.title));
  if (!question.url.empty())
    text += fmt::format("Accept only if you will open {}\n", printable(question.url));
  for (std::size_t i = 0; i < question.options.size(); ++i)
    text += fmt::format("  {}) {}\n", i + 1, printable(question.options[i]));
  return text + (question.options.empty() ? "Answer" : "Choose") + ", or press Enter to refuse: ";
}

/// The option that was typed, by its name or its number.
std::optional<std::string> chosen_option(const Question& question, std::string_view typed) {
  for (const auto& option : question.options)
    if (to_lower(option) == to_lower(typed))
      return option;
  for (std::size_t i = 0; i < question.options.size(); ++i)
    if (std::to_string(i + 1) == typed)
      return question.options[i];
  return std::nullopt;
}

} // namespace

std::string approval_text(std::string title, JsonView arguments) {
  if (title.find(arguments.text()) == std::string::npos)
    title.append("\nArguments: ").append(arguments.text());
  return title;
}

Questioner::Questioner(LocalRoom& room) : room_{room} {
  if (isatty(STDIN_FILENO) == 1 && room.console().err().is_terminal())
    keyboard_.emplace(room.loop());
}

void Questioner::ask(Question question) {
  if (!question.schema.empty())
    question.options = {"answer"};
  waiting_.push_back(std::move(question));
  if (waiting_.size() == 1)
    ask_first();
}

void Questioner::ask_first() {
  const auto& question = waiting_.front();
  if (!keyboard_) {
    room_.console().warn(
        fmt::format("refused {}: there is no terminal to ask on", in_quotes(question.title)));
    return answer_first(std::nullopt);
  }
  room_.console().prompt(form_ ? form_->prompt() : question_text(question));
  keyboard_->read([this](std::string_view line) { take_line(line); });
}

void Questioner::take_line(std::string_view line) {
  const auto& question = waiting_.front();
  const auto typed = trim(line);
  room_.console().end_prompt(line.ends_with('\n'));
  if (form_ && line.ends_with('\n')) {
    form_->fill(typed);
  } else if (form_ || typed.empty()) {
    return answer_first(std::nullopt);
  } else if (question.options.empty()) {
    return answer_first(std::string{typed});
  } else if (auto option = chosen_option(question, typed)) {
    if (question.schema.empty())
      return answer_first(std::move(option));
    form_.emplace(question.schema);
  }
  if (form_ && form_->complete())
    answer_first(form_->take());
  else
    ask_first();
}

void Questioner::answer_first(Answer answer) {
  room_.host().answer(room_.id(), waiting_.front().id, std::move(answer),
                      [&console = room_.console()](const Result<void>& taken) {
                        if (!taken)
                          console.warn(taken.error().message());
                      });
  waiting_.pop_front();
  form_.reset();
  if (!waiting_.empty())
    ask_first();
}

} // namespace roomhost
