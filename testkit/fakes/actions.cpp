#include <roomhost/testkit/fakes/actions.hpp>

#include <roomhost/messages/text.hpp>

namespace roomhost::testkit {

void Actions::add(Action action) {
  if (stage_.traced())
    stage_.note("  asked: " + action.name);
  history_.push_back(action.name);
  waiting_.push_back(std::move(action));
}

void Actions::drop(std::size_t action) {
  const auto dropped =
      std::move(waiting_.at(action)); // What it holds may add an action as it goes.
  waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(action));
}

void Actions::perform(std::size_t action, std::function<void()> Action::*outcome,
                      const char* label) {
  const auto taken = std::move(waiting_.at(action));
  drop(action);
  if (stage_.traced())
    stage_.note(label + taken.name);
  (taken.*outcome)();
}

std::optional<std::size_t> Actions::find(std::string_view glob) const {
  for (std::size_t i = 0; i < waiting_.size(); ++i)
    if (glob_matches(glob, waiting_[i].name))
      return i;
  return std::nullopt;
}

std::size_t Actions::count(std::string_view glob) const {
  return std::count_if(history_.begin(), history_.end(),
                       [&](const auto& name) { return glob_matches(glob, name); });
}

} // namespace roomhost::testkit
