// What any store that keeps journals must do.

#include "store_fixture.hpp"

using namespace roomhost;
using namespace std::literals;
using test::EachJournal;
using test::entry;

namespace {

using Seqs = std::vector<std::uint64_t>;

Seqs seqs_of(const JournalPage& page) {
  Seqs seqs;
  seqs.reserve(page.entries.size());
  for (const auto& each : page.entries)
    seqs.push_back(each.seq.value);
  return seqs;
}

TurnState state_of(std::uint64_t turn, std::string json = "{}") {
  return {TurnId{turn}, Json::trusted(std::move(json))};
}

TurnState closed(std::uint64_t turn) {
  return {TurnId{turn}};
}

NewTurn full_request() {
  return {{"key", "request"},
          {"a\0 é 🙂 '; $1"s, {{"AAAA", "image/png"}}},
          Json::trusted(R"({"n": 1.50, "z":"\u0000"})"),
          WallTime{1'700'000'000'123ms},
          true};
}

} // namespace

TEST_CASE_METHOD(EachJournal, "entries come back as they were spelt", "[J1]") {
  const auto odd = entry(1, 1, "tool.started", R"("arguments":{"b": 1.0e2,"b":"\u0000é\ud800"})");
  REQUIRE(append({odd, entry(2, 1)}));
  reopen();
  CHECK(head().last.value == 2);
  const auto read = page();
  REQUIRE(seqs_of(read) == Seqs{1, 2});
  CHECK(read.entries[0].json.text() == odd.json.text());
  CHECK(read.entries[0].type == EntryType::tool_started);
}

TEST_CASE_METHOD(EachJournal, "a repeated entry is skipped and a gap is refused whole", "[J1]") {
  REQUIRE(number(a));
  REQUIRE(append({entry(1, 1), entry(2, 1)}));
  REQUIRE(append({entry(2, 1, "thinking"), entry(3, 1)}));
  CHECK(append({entry(5, 1)}).error().code == Errc::storage_failed);
  CHECK_FALSE(append({entry(4, 1), entry(6, 1)}, {closed(1)}));
  CHECK(seqs_of(page()) == Seqs{1, 2, 3});
  CHECK(page().entries[1].type == EntryType::message);
  CHECK(head().open.size() == 1);
}

TEST_CASE_METHOD(EachJournal, "a journal is paged both ways and by turn", "[J1]") {
  CHECK(std::pair{page().first.value, page().last.value} == std::pair{1UL, 0UL});
  for (std::uint64_t seq = 1; seq <= 7; ++seq)
    REQUIRE(append({entry(seq, 1 + seq % 2)}));
  const auto read = [&](std::uint64_t after, std::uint64_t before, std::uint64_t turn,
                        std::size_t limit) {
    const auto found = page({{after}, {before}, {turn}, limit});
    CHECK(std::pair{found.first.value, found.last.value} == std::pair{1UL, 7UL});
    return std::pair{seqs_of(found), static_cast<int>(found.next.value)};
  };
  CHECK(read(0, 0, 0, 3) == std::pair{Seqs{1, 2, 3}, 3});
  CHECK(read(4, 0, 0, 3) == std::pair{Seqs{5, 6, 7}, 0});
  CHECK(read(UINT64_MAX, 0, 0, 3) == std::pair{Seqs{}, 0});
  CHECK(read(0, UINT64_MAX, 0, 3) == std::pair{Seqs{5, 6, 7}, 5});
  CHECK(read(0, 4, 0, 3) == std::pair{Seqs{1, 2, 3}, 0});
  CHECK(read(0, 1, 0, 3) == std::pair{Seqs{}, 0});
  CHECK(read(2, 6, 0, 2) == std::pair{Seqs{4, 5}, 4});
  CHECK(read(2, 6, 0, 3) == std::pair{Seqs{3, 4, 5}, 0});
  CHECK(read(0, 0, 1, 2) == std::pair{Seqs{2, 4}, 4});
  CHECK(read(2, 0, 1, 2) == std::pair{Seqs{4, 6}, 0});
  CHECK(read(0, 7, 2, 2) == std::pair{Seqs{3, 5}, 3});
  CHECK(read(0, 0, UINT64_MAX, 2) == std::pair{Seqs{}, 0});
}

TEST_CASE_METHOD(EachJournal, "a page ends before 4 MiB but has at least one entry") {
  std::uint64_t seq = 0;
  for (const std::size_t size : {5 * mib, 2 * mib, mib, mib})
    REQUIRE(append({entry(++seq, 1, "message", R"("text":")" + std::string(size, 'x') + '"')}));
  CHECK(seqs_of(page()) == Seqs{1});
  CHECK(seqs_of(page({.after = {1}})) == Seqs{2, 3});
  CHECK(page({.after = {1}}).next.value == 3);
  CHECK(seqs_of(page({.before = {5}})) == Seqs{3, 4});
}

TEST_CASE_METHOD(EachJournal, "an open turn outlives its host with all that it needs", "[J6]") {
  const auto asked = full_request();
  REQUIRE(create(b));
  REQUIRE(ask<NumberedTurn>(&Store::number_turn, a, asked));
  REQUIRE(number(a));
  REQUIRE(append({}, {state_of(1, R"({"step":1})")}));
  REQUIRE(append({}, {state_of(1, R"({"step":2})")}));
  reopen();
  CHECK(*ask<std::vector<RoomId>>(&Store::rooms_with_open_turns) == std::vector{a});
  const auto open = head().open;
  REQUIRE(open.size() == 2);
  CHECK_FALSE(open[0].stored.outcome.present());
  CHECK(open[0].state.text() == R"({"step":2})");
  const auto& kept = open[0].request;
  CHECK(kept.idempotency.key == "key");
  CHECK(kept.prompt.text == asked.prompt.text);
  CHECK(kept.prompt.images.at(0).data == "AAAA");
  CHECK(kept.prompt.images.at(0).mime_type == "image/png");
  CHECK(kept.metadata.text() == asked.metadata.text());
  CHECK(kept.queued_at == asked.queued_at);
  CHECK(kept.resumes);
  CHECK_FALSE(open[1].state.present());
  CHECK_FALSE(open[1].request.resumes);

  REQUIRE(append({}, {closed(1), closed(2)}));
  CHECK(ask<std::vector<RoomId>>(&Store::rooms_with_open_turns)->empty());
  REQUIRE(append({}, {state_of(1)}));
  CHECK(head().open.at(0).request.prompt.images.empty());
}

TEST_CASE_METHOD(EachJournal, "a turn takes its times and its outcome from its entries", "[J2]") {
  const auto asked = full_request();
  REQUIRE(ask<NumberedTurn>(&Store::number_turn, a, asked));
  CHECK_FALSE(turns(a).at(0).details["startedAt"].present());
  const auto ending = R"("status":"cancelled","text":"so far","usage":{"input":3})";
  REQUIRE(append({entry(1, 1, "turn.started"), entry(2, 1, "turn.ended", ending)}));
  const auto turn = turns(a).at(0);
  CHECK(turn.outcome["status"].equals("cancelled"));
  CHECK(turn.outcome["usage"]["input"].integer() == 3);
  CHECK(turn.details["prompt"].string() == asked.prompt.text);
  CHECK(turn.details["metadata"].text() == asked.metadata.text());
  CHECK(turn.details["queuedAt"].equals("2023-11-14T22:13:20.123Z"));
  CHECK(turn.details["startedAt"].equals("2026-01-01T00:00:01.000Z"));
  CHECK(turn.details["endedAt"].equals("2026-01-01T00:00:02.000Z"));

  REQUIRE(end(a, 1, "saved after"));
  REQUIRE(number(a));
  REQUIRE(end(a, 2, "saved before"));
  REQUIRE(append({entry(3, 2, "turn.ended", ending)}));
  CHECK(turns(a).at(1).outcome["text"].equals("saved after"));
  CHECK(turns(a).at(0).outcome["text"].equals("saved before"));
}

TEST_CASE_METHOD(EachJournal, "pruning takes only the oldest entries and no open turn", "[J3]") {
  for (std::uint64_t turn = 1; turn <= 6; ++turn)
    REQUIRE(number(a));
  REQUIRE(append({entry(1, 1), entry(2, 2), entry(3, 1), entry(4, 3), entry(5, 4), entry(6, 2),
                  entry(7, 5), entry(8, 6)}));
  REQUIRE(end(a, 1));
  REQUIRE(end(a, 2));
  REQUIRE(append({}, {state_of(2)}));
  for (std::uint64_t turn = 3; turn <= 6; ++turn)
    REQUIRE(end(a, turn));
  CHECK(turns(a).size() == 4);
  CHECK(seqs_of(page()) == Seqs{2, 3, 4, 5, 6, 7, 8});

  REQUIRE(append({}, {closed(2)}));
  CHECK(turns(a).size() == 3);
  CHECK(seqs_of(page()) == Seqs{5, 6, 7, 8});
  CHECK(page().first.value == 5);

  // What comes late for a pruned turn is no failure, and does not bring it back.
  CHECK(end(a, 2));
  CHECK(append({entry(9, 1)}, {state_of(1)}));
  CHECK(head().open.empty());
  CHECK(turns(a).size() == 3);
}

TEST_CASE_METHOD(EachJournal, "erasing a journal keeps its seq and its outcomes", "[J3]") {
  REQUIRE(ask<NumberedTurn>(&Store::number_turn, a, full_request()));
  REQUIRE(ask<NumberedTurn>(&Store::number_turn, a, NewTurn{.prompt = {"still queued"}}));
  REQUIRE(append({entry(1, 1), entry(2, 2)}));
  REQUIRE(end(a, 1));
  REQUIRE(ask<void>(&JournalLedger::erase_journal, a));
  reopen();
  CHECK(page().entries.empty());
  CHECK(std::pair{page().first.value, page().last.value} == std::pair{3UL, 2UL});
  const auto ended = turns(a).at(1);
  CHECK_FALSE(ended.details["prompt"].present());
  CHECK(ended.details["metadata"].present());
  CHECK(ended.outcome["text"].equals("said"));
  CHECK(head().open.at(0).request.prompt.text == "still queued");
  REQUIRE(append({entry(3, 2)}));
  CHECK(seqs_of(page()) == Seqs{3});
}

TEST_CASE_METHOD(EachJournal, "a journal goes with its room") {
  REQUIRE(number(a));
  REQUIRE(append({entry(1, 1)}));
  REQUIRE(ask<void>(&Store::delete_room, a));
  CHECK(append({entry(2, 1)}).error().code == Errc::not_found);
  CHECK(ask<std::vector<RoomId>>(&Store::rooms_with_open_turns)->empty());
  REQUIRE(create(a));
  CHECK(head().last.value == 0);
  CHECK(page().entries.empty());
}

TEST_CASE_METHOD(EachJournal, "a long list of turns is read whole") {
  for (int i = 0; i < 40; ++i)
    store->number_turn(a, {}, [](const auto&) {});
  const auto found = turns(a, 0, 33);
  REQUIRE(found.size() == 33);
  CHECK(found.back().turn.value == 8);
}
