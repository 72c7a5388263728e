#pragma once

#include <roomhost/testkit/stage.hpp>

#include <list>

namespace roomhost::testkit {

/// Something that the fake world has been asked to do, and has not yet done.
struct Action {
  std::string name;
  std::function<void()> succeed;
  std::function<void()> fail;
};

/// All that the fakes do is an action, so a test can hold, fail or release any step of it.
class Actions {
public:
  explicit Actions(Stage& stage) : stage_{stage} {}

  void add(Action action);

  /// In the order they were asked for.
  const std::vector<Action>& waiting() const { return waiting_; }
  void release(std::size_t action) { perform(action, &Action::succeed, "done: "); }
  void fail(std::size_t action) { perform(action, &Action::fail, "failed: "); }
  /// It is never done.
  void drop(std::size_t action);

  /// The oldest waiting action whose name matches the glob.
  std::optional<std::size_t> find(std::string_view glob) const;
  /// How often an action like that has been asked for.
  std::size_t count(std::string_view glob) const;
  const std::vector<std::string>& history() const { return history_; }

private:
  void perform(std::size_t action, std::function<void()> Action::*outcome, const char* label);

  Stage& stage_;
  std::vector<Action> waiting_;
  std::vector<std::string> history_;
};

/// Their released names.
using Deed = Action;
using Deeds = Actions;

} // namespace roomhost::testkit
