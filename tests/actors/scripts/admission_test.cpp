// How a request becomes a turn or joins one, and what a room writes in a ledger that keeps rooms.
#include "story.hpp"

#include <roomhost/testkit/fakes/ledger.hpp>
#include <roomhost/testkit/scripted_host.hpp>

namespace roomhost::test {
namespace {

struct AdmissionStory : Story {
  AdmissionStory() { with_agent(); }

  Replies<TurnOutcome>& keyed(std::string key, std::string prompt = "hello") {
    return send(
        msg::Turn{.room = room, .prompt = {std::move(prompt)}, .idempotency_key = std::move(key)});
  }
};

struct LedgerStory : AdmissionStory {
  const FakeLedger::Room& kept() const { return ledger.rooms().at(room); }

  const FakeLedger& ledger = world().use_ledger();
};

} // namespace

TEST_CASE_METHOD(AdmissionStory, "a retry joins its turn or gets its outcome", "[L13]") {
  if (GENERATE(true, false))
    world().use_ledger();
  hold("agent: finish");
  auto& first = keyed("k");
  auto& joined = keyed("k");
  auto& leaving = done(keyed("k"));
  CHECK(done(keyed("k", "another")).outcome() == "invalid_request");
  client().leave(leaving);
  CHECK(done(leaving).outcome() == "cancelled");
  agent().say("once");
  release("agent: finish");
  run();
  CHECK_FALSE(first.acceptances.at(0).joined);
  CHECK(joined.seen<event::TurnText>().at(0).delta == "once");

  done(retire());
  advance(6min);
  REQUIRE(room_actors() == 0);
  auto& late = done(keyed("k"));
  for (const auto* each : {&first, &joined, &late}) {
    CHECK(each->value().turn == TurnId{1});
    CHECK(each->value().text == "once");
    CHECK(each->value().usage.input == 10);
    CHECK(each->value().stored);
  }
  CHECK(late.acceptances.at(0).joined);
  CHECK(done(keyed("k", "another")).outcome() == "invalid_request");
  CHECK(asked("agent: start") == 1);
}

TEST_CASE_METHOD(AdmissionStory, "without a ledger a room remembers its last hundred keys",
                 "[L13]") {
  for (int key = 0; key <= 100; ++key)
    done(keyed(std::to_string(key)));
  CHECK(done(keyed("1")).value().turn == TurnId{2});
  CHECK(done(keyed("0")).value().turn == TurnId{102});
}

TEST_CASE_METHOD(LedgerStory,
                 "a refused turn takes no number, and a full room still answers a retry", "[L13]") {
  settings.limits.queued_turns = 1;
  put();
  done(keyed("old"));
  running_turn();
  turn();
  CHECK(done(keyed("new")).outcome() == "at_capacity");
  CHECK(done(keyed("old")).value().turn == TurnId{1});
  CHECK(kept().turns.size() == 3);
  const auto now = status();
  CHECK(now.active_turn == TurnId{2});
  CHECK(now.queued_turns == std::vector{TurnId{3}});
}

TEST_CASE_METHOD(LedgerStory, "a turn that the ledger cannot number is refused", "[L13]") {
  auto& events = watch();
  auto& refused = keyed("k");
  auto& next = keyed("k");
  fail("number turn");
  CHECK(done(refused).outcome() == "storage_failed");
  CHECK(refused.acceptances.empty());
  CHECK(events.seen<event::Warning>().at(0).error.code == Errc::storage_failed);
  CHECK(next.value().turn == TurnId{1});
}

TEST_CASE_METHOD(LedgerStory, "a turn that is given up while it is numbered gets an outcome",
                 "[L13]") {
  hold("number turn");
  auto& numbered = turn();
  auto& behind = done(turn());
  SECTION("when it is left") {
    client().leave(numbered);
    client().leave(behind);
    run();
    release("number turn");
    CHECK(done(numbered).value().status == TurnStatus::cancelled);
    CHECK(behind.outcome() == "cancelled");
  }
  SECTION("before a shutdown ends") {
    auto& stopped = done(send(msg::Shutdown{}));
    CHECK(stopped.outcome() == "waiting");
    release("number turn");
    CHECK(done(stopped).outcome() == "ok");
    CHECK(numbered.value().error->code == Errc::unavailable);
    CHECK(behind.outcome() == "unavailable");
  }
  CHECK(kept().turns.size() == 1);
  CHECK(kept().turns[0].outcome.present());
  CHECK(asked("claim") == 0);
}

TEST_CASE_METHOD(LedgerStory, "an outcome is saved once, and says if it was not", "[L13]") {
  hold("save turn");
  auto& ended = done(keyed("k"));
  if (GENERATE(true, false))
    fail("save turn");
  advance(5s);
  CHECK(ended.value().status == TurnStatus::completed);
  CHECK_FALSE(ended.value().stored);
  CHECK(asked("save turn") == 1);
}

TEST_CASE_METHOD(LedgerStory, "a failed start is answered once the ledger has its error", "[L9]") {
  hold("save error");
  auto& started = start();
  fail("resolve");
  CHECK(done(started).outcome() == "waiting");
  let_through("save error");
  run();
  CHECK(started.error() == kept().last_error);
  go_live();
  CHECK_FALSE(kept().last_error);
}

TEST_CASE_METHOD(LedgerStory, "a room that the ledger cannot delete is still there", "[L10]") {
  done(turn());
  auto& watching = watch();
  auto& removed = send(msg::Remove{room});
  fail("delete room");
  CHECK(done(removed).outcome() == "storage_failed");
  CHECK(watching.outcome() == "waiting");
  CHECK(done(turn()).value().turn == TurnId{2});
  CHECK(status().generation == Generation{2});
  CHECK(done(send(msg::Remove{room})).outcome() == "ok");
  CHECK(ledger.rooms().empty());
}

TEST_CASE_METHOD(AdmissionStory, "a room that is put during its removal has none of the old turns",
                 "[L13]") {
  const auto* ledger = GENERATE(true, false) ? &world().use_ledger() : nullptr;
  done(keyed("k", "old"));
  hold("erase conversation");
  auto& removed = done(send(msg::Remove{room}));
  put();
  auto& first = done(keyed("k", "new"));
  auto& second = done(turn());
  release("erase conversation");
  CHECK(done(removed).outcome() == "ok");
  CHECK(first.value().status == TurnStatus::completed);
  CHECK(second.value().turn > first.value().turn);
  CHECK(done(turn()).value().turn > second.value().turn);
  if (ledger != nullptr)
    CHECK(ledger->rooms().at(room).turns.size() == 3);
}

TEST_CASE_METHOD(Story, "a room whose spec cannot be used takes no work", "[limits]") {
  const Error why{Errc::invalid_config, "it does not fit"};
  room = {"broken"};
  send(msg::Put{.room = room, .last = Generation{4}, .spec_error = why});
  auto& watching = done(watch());
  CHECK(done(start()).error() == why);
  CHECK(done(call()).error() == why);
  CHECK(status().last_error == why);
  go_live();
  CHECK(status().generation == Generation{5});
  CHECK_FALSE(status().last_error);
  CHECK(watching.outcome() == "waiting");
}

TEST_CASE_METHOD(ScriptedHost, "an embedder's retry joins its turn", "[L13]") {
  REQUIRE(host().put({"r"}, "/work/r", {.agent = fake_agent()}));
  Names heard;
  const auto on_accepted = [&](TurnId turn, bool joined) {
    heard.push_back((joined ? "joined " : "queued ") + std::to_string(turn.value));
  };
  for (int attempt = 0; attempt < 2; ++attempt)
    host().turn({"r"}, {.prompt = {"hello"}, .idempotency_key = "k", .on_accepted = on_accepted},
                [&](const Result<TurnOutcome>& outcome) {
                  heard.push_back("ended " + std::to_string(outcome->turn.value));
                });
  run();
  CHECK(heard == Names{"queued 1", "joined 1", "ended 1", "ended 1"});
  CHECK(world().agent().prompts().size() == 1);
}

} // namespace roomhost::test
