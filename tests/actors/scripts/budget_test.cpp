#include "provider_story.hpp"

namespace roomhost::test {
namespace {

TEST_CASE_METHOD(ProviderStory, "A turn fails at its first request past its budget", "[S4]") {
  set_budget(
      GENERATE(Budget{.turn_tokens = 300}, Budget{.turn_tokens = 201}, Budget{.turn_cost = 0.3}));
  auto& asked = begin_turn();
  CHECK(Names{request(), request(), request(), request()} ==
        Names{"passed", "passed", "passed", "budget_exceeded"});
  CHECK(failure_of(asked) == "budget_exceeded");
  CHECK_THAT(asked.value().error->detail, Contains("budget.turn"));
  CHECK(asked.value().usage.tokens() == 300);

  begin_turn();
  CHECK(request() == "passed");
}

TEST_CASE_METHOD(ProviderStory, "At most eight requests are under way, so only they pass a budget",
                 "[S4]") {
  set_budget({.room_tokens = 150});
  hold("provider: reply");
  auto& asked = begin_turn();
  for (int i = 0; i < 12; ++i)
    CHECK(request() == (i < 8 ? "passed" : "waiting"));
  release("provider: reply");
  run();
  CHECK(fate_of({9}) == "passed");
  release("provider: reply");
  CHECK(failure_of(done(asked)) == "budget_exceeded");
  CHECK(fate_of({10}) == "budget_exceeded");
  CHECK(relay().count(FakeRelay::Stage::passed) == 0);
  CHECK(stored_usage().tokens() == 2 * 100 + 7 * 70);
}

TEST_CASE_METHOD(ProviderStory, "A room past its budget refuses turns until that is raised",
                 "[S4]") {
  set_budget(GENERATE(Budget{.room_tokens = 100}, Budget{.room_cost = 0.05}));
  auto& first = done(send(msg::Turn{.room = room, .prompt = {"a"}, .idempotency_key = "k"}));
  request();
  finish();
  CHECK(first.value().status == TurnStatus::completed);
  CHECK(done(turn()).outcome() == "budget_exceeded");
  CHECK(done(send(msg::Turn{.room = room, .prompt = {"a"}, .idempotency_key = "k"})).value().turn ==
        first.value().turn);
  CHECK(ledger.rooms().at(room).turns.size() == 1);

  set_budget({.room_tokens = 101});
  begin_turn();
  CHECK(request() == "passed");
  CHECK(status().generation == Generation{1});
}

TEST_CASE_METHOD(ProviderStory, "A new budget holds for the turn that is running", "[S4]") {
  set_budget({.turn_tokens = 100});
  auto& asked = begin_turn();
  request();
  settings.labels = {{"plan", "larger"}};
  set_budget({.turn_tokens = 1000});
  CHECK(request() == "passed");
  CHECK(status().state == RoomState::live);
  CHECK(status().labels == settings.labels);
  set_budget({.room_tokens = 200});
  CHECK(request() == "budget_exceeded");
  CHECK(failure_of(asked) == "budget_exceeded");
}

TEST_CASE_METHOD(ProviderStory, "A room's spending outlives a reset and a kill, but not the room",
                 "[S4]") {
  set_budget({.room_tokens = 100});
  begin_turn();
  request();
  finish();
  done(send(msg::Retire{.room = room, .erase_conversation = true}));
  CHECK(done(turn()).outcome() == "budget_exceeded");

  ProviderStory next{*this};
  CHECK(next.done(next.turn()).outcome() == "budget_exceeded");
  next.done(next.send(msg::Remove{room}));
  next.put();
  next.begin_turn();
  CHECK(next.request() == "passed");
}

TEST_CASE("A resumed turn has only the rest of its budget", "[S4][J6]") {
  ProviderStory killed{Recovery::resume};
  killed.set_budget({.turn_tokens = 200});
  killed.begin_turn();
  killed.request();
  killed.entries();

  ProviderStory next{killed};
  next.run();
  CHECK(Names{next.request(), next.request()} == Names{"passed", "budget_exceeded"});
  CHECK(next.each(EntryType::turn_ended, "status") == Names{"failed"});
}

TEST_CASE_METHOD(Story, "With no ledger a room's budget outlives its actor", "[S4]") {
  settings.agent = relayed_agent();
  settings.budget.room_tokens = 100;
  go_live();
  world().relay().ask();
  run();
  advance(2h);
  REQUIRE(room_actors() == 0);
  CHECK(done(turn()).outcome() == "budget_exceeded");
  CHECK(done(send(msg::ReadUsage{room})).value().tokens() == 100);
}

TEST_CASE_METHOD(ProviderStory, "Nothing is relayed until the ledger has said what was spent",
                 "[S4]") {
  hold("read usage");
  auto& started = done(start());
  CHECK(request() == "waiting");
  fail("read usage");
  CHECK(started.outcome() == "ok");
  CHECK(leftovers().empty());
  CHECK(fate_of({1}) == "generation_retired");
  CHECK(status().last_error->code == Errc::storage_failed);

  set_budget({.room_tokens = 100});
  auto& asked = turn();
  fail("read usage");
  CHECK(done(asked).outcome() == "storage_failed");
}

TEST_CASE_METHOD(ProviderStory, "Usage that could not be saved still counts, and is saved later",
                 "[S4]") {
  set_budget({.room_tokens = 100});
  go_live();
  hold("record usage");
  request();
  release("record usage");
  fail("record usage");
  done(retire());
  CHECK(stored_usage().tokens() == 70);
  CHECK(done(turn()).outcome() == "budget_exceeded");
  let_through("record usage");
  advance(1s);
  CHECK(stored_usage().tokens() == 100);
}

TEST_CASE_METHOD(ProviderStory, "A budget that a resolver's answer cannot enforce fails the start",
                 "[S4]") {
  settings.agent = fake_agent();
  go_live();
  set_budget({.room_cost = 1});
  CHECK(status().state == RoomState::idle);
  CHECK_THAT(done(start()).error().detail, Contains("without agent.provider,"));
  world().resolver_answer.provider = {.key = "k"};
  CHECK_THAT(done(start()).error().detail, Contains("without agent.provider.prices"));
  world().resolver_answer.provider->prices = Prices{1, 1};
  CHECK(done(start()).outcome() == "ok");
}

} // namespace
} // namespace roomhost::test
