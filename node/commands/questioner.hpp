#pragma once

#include <roomhost/node/commands/form.hpp>
#include <roomhost/node/commands/input.hpp>
#include <roomhost/node/commands/local_room.hpp>

namespace roomhost {

/// A title may hold only the start of what would run, so this adds all of it.
std::string approval_text(std::string title, JsonView arguments);

/// Puts the questions of the agent and its servers to the user, one at a time. With no terminal, it
/// refuses them.
class Questioner {
public:
  explicit Questioner(LocalRoom& room);

  void ask(Question question);

private:
  void ask_first();
  void take_line(std::string_view line);
  void answer_first(Answer answer);

  LocalRoom& room_;
  /// Set while there is a terminal to read.
  std::optional<Input> keyboard_;
  std::deque<Question> waiting_;
  /// Set once the user has agreed to fill in the first question's form.
  std::optional<Form> form_;
};

} // namespace roomhost
