#pragma once

#include "store_fixture.hpp"

namespace roomhost::test {

inline Result<void> record(StoreFixture& node, const RoomId& room, UsageRecord record) {
  if (record.time == WallTime{})
    record.time = WallTime::clock::now();
  return node.ask<void>(&UsageLedger::record_usage, room, record);
}

inline Usage total(StoreFixture& node, const RoomId& room) {
  return *node.ask<Usage>(&UsageLedger::read_usage, room);
}

/// Each group's input, with `-` for no key.
using Inputs = std::map<std::string, std::uint64_t>;

inline Inputs inputs(StoreFixture& node, const UsageQuery& query) {
  const auto groups = node.ask<UsageGroups>(&UsageStore::sum_usage, query);
  Inputs found;
  for (const auto& [key, tally] : *groups)
    found[key.value_or("-")] = tally.usage().input;
  return found;
}

/// `downgrade` gives the database the form that it had before it kept usage.
inline void check_upgrade_counts_turns(StoreFixture& node, const std::function<void()>& downgrade) {
  constexpr std::uint64_t turns = 40;
  const auto* ending = R"("status":"completed","model":"m","usage":{"input":5,"cost":0.25})";
  std::vector<JournalEntry> entries;
  for (std::uint64_t turn = 1; turn <= turns; ++turn) {
    REQUIRE(node.number(node.a));
    entries.push_back(entry(turn, turn, "turn.ended", ending));
  }
  REQUIRE(node.number(node.a));
  REQUIRE(node.append(entries));
  node.drop_outbox();
  downgrade();
  for (int opening = 0; opening < 2; ++opening) {
    node.reopen();
    CHECK(node.turns(node.a).size() == turns + 1);
    CHECK(node.page().entries.size() == turns);
    CHECK(total(node, node.a).cost == 10);
    CHECK(inputs(node, {"day"}) == Inputs{{"2026-01-01", 5 * turns}});
    CHECK(inputs(node, {"model"}) == Inputs{{"m", 5 * turns}});
  }
}

} // namespace roomhost::test
