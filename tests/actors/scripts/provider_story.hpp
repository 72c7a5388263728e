#pragma once

#include "journal_story.hpp"

namespace roomhost::test {

/// A journal's story whose agent has a provider, and whose ledger keeps usage. A reply is 100
/// tokens, and ten cents.
struct ProviderStory : JournalStory {
  explicit ProviderStory(Recovery recovery = Recovery::fail) : JournalStory{recovery} {
    world().keep_usage();
    settings.agent = relayed_agent();
    settings.agent->recovery = recovery;
    put();
  }

  /// The next host, as if that one were killed now.
  explicit ProviderStory(ProviderStory& killed) : JournalStory{killed} { world().keep_usage(); }

  FakeRelay& relay() { return world().relay(); }

  void set_budget(const Budget& budget) {
    settings.budget = budget;
    put();
    run();
  }

  Replies<TurnOutcome>& begin_turn() { return done(turn()); }

  /// What became of one more request: `passed`, `waiting`, or the code that it was stopped with.
  std::string request(std::string model = {}) {
    const auto id = relay().ask(FakeRelay::usual_reply, std::move(model));
    run();
    return fate_of(id);
  }

  std::string fate_of(ModelRequestId id) {
    const auto& request = relay().request(id);
    return request.stopped_with ? std::string{name_of(request.stopped_with->code)}
           : request.was_passed ? "passed"
                                : "waiting";
  }

  Usage stored_usage() {
    run();
    return ledger.rooms().at(room).total();
  }
};

inline std::string failure_of(const Replies<TurnOutcome>& turn) {
  const auto& outcome = turn.value();
  return outcome.status == TurnStatus::failed ? std::string{name_of(outcome.error->code)} : "none";
}

} // namespace roomhost::test
