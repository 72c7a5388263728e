#pragma once

#include <roomhost/messages/event.hpp>
#include <roomhost/node/commands/console.hpp>

namespace roomhost {

/// Shows a turn: the agent's text on stdout and, on a terminal, its tools and its tokens.
class TurnView {
public:
  explicit TurnView(Console& console) : console_{console} {}

  void show(const Event& event);
  void end(const TurnOutcome& outcome);

private:
  void show_activity(const Activity& activity);

  Console& console_;
  /// Whether any text has come, and whether the last thing shown was text.
  bool streamed_ = false;
  bool speaking_ = false;
  /// After a gap the pieces are not shown, and the outcome's whole text is.
  bool missed_ = false;
};

} // namespace roomhost
