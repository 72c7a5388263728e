#pragma once

#include "story.hpp"

#include <roomhost/messages/functions.hpp>

namespace roomhost::test {

/// A story whose ledger keeps journals, and whose turns run until `agent: finish` is released.
struct JournalStory : Story {
  explicit JournalStory(Recovery recovery = Recovery::fail) : ledger{world().use_journal()} {
    settings.agent = fake_agent();
    settings.agent->recovery = recovery;
    world().tools("files") = {"echo", "look"};
    world().offer("files").idempotent = {"look"};
    put();
    hold("agent: finish");
  }

  /// The next host, as if that one were killed now.
  explicit JournalStory(JournalStory& killed)
      : Story{}, ledger{world().use_journal(killed.ledger.rooms())} {
    stage().advance_to(killed.stage().now());
    settings = killed.settings;
    world().offer("files") = killed.world().offer("files");
    put();
    hold("agent: finish");
    send(msg::Recover{room});
  }

  void ask_about(Names ask, Names allow = {}) {
    settings.agent->approval_rules = {std::move(ask), std::move(allow)};
    put();
  }

  /// Runs until all that can be is stored.
  const std::vector<JournalEntry>& entries() {
    advance(100ms);
    return ledger.rooms().at(room).entries;
  }

  Names types() {
    Names names;
    for (const auto& entry : entries())
      names.emplace_back(name_of(entry.type));
    return names;
  }

  /// That member of each entry of that type, with no quotes around a string.
  Names each(EntryType type, std::string_view key) {
    Names values;
    for (const auto& entry : entries())
      if (const auto value = entry.json[key]; entry.type == type)
        values.emplace_back(value.is_string() ? value.string() : value.text());
    return values;
  }

  std::vector<OpenQuestion> questions() { return done(send(msg::ListQuestions{room})).value(); }

  void answer(const Answer& answer, const std::string& reason = "") {
    const auto id = questions().at(0).question.id;
    REQUIRE(done(send(msg::AnswerQuestion{room, {}, id, answer, reason})).outcome() == "ok");
  }

  /// What the agent hears of a call. Empty while it has heard nothing.
  std::string agent_calls(std::string_view tool, std::string_view arguments = "{}") {
    run();
    const auto before = agent().results().size();
    agent().call(std::to_string(++calls), "mcp__files_" + std::string{tool}, arguments);
    run();
    return agent().results().size() > before ? heard() : "";
  }

  std::string heard() { return result_text(agent().results().back().body); }

  void finish() {
    release("agent: finish");
    run();
  }

  const FakeLedger& ledger;
  int calls = 0;
};

struct ResumingStory : JournalStory {
  ResumingStory() : JournalStory{Recovery::resume} {}
};

} // namespace roomhost::test
