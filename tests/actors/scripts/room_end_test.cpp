// A room that is retired as it starts, shut down, removed, forgotten or killed.
#include "story.hpp"

#include <roomhost/messages/functions.hpp>
#include <roomhost/testkit/scripted_host.hpp>

namespace roomhost::test {

TEST_CASE_METHOD(Story, "turns outlive a start that is retired", "[L6]") {
  const auto mode = GENERATE(RetireMode::drain, RetireMode::now);
  with_agent();
  hold("agent: start");
  const std::array turns{&turn("one"), &turn("two"), &turn("three")};
  auto& called = done(call());
  CHECK(done(retire(mode)).outcome() == "ok");
  let_through("agent: start");
  run();
  for (const auto* each : turns) {
    CHECK(each->value().status == TurnStatus::completed);
    CHECK(each->events.back().generation == Generation{2});
  }
  CHECK(called.outcome() == (mode == RetireMode::drain ? "ok" : "generation_retired"));
}

TEST_CASE_METHOD(Story, "a turn can be followed while the host drains and says what ended it",
                 "[L4]") {
  auto& active = running_turn();
  auto& queued = turn();
  auto& stopped = done(send(msg::Shutdown{10s}));
  const std::array watches{&watch(), &send(msg::Watch{})};
  auto& listening = done(send(msg::Listen{room}));
  agent().say("still here");
  run();
  CHECK(listening.outcome() == "waiting");

  advance(10s);
  CHECK(stopped.outcome() == "ok");
  for (const auto* each : watches) {
    CHECK(each->seen<event::TurnText>().at(0).delta == "still here");
    CHECK(each->outcome() == "ok");
  }
  CHECK(active.value().status == TurnStatus::cancelled);
  CHECK_FALSE(active.value().error.value().retryable);
  for (const auto* each : {&active, &queued})
    CHECK_THAT(each->value().error.value().message(),
               Contains("unavailable") && Contains("shutting down"));
  CHECK(done(send(msg::Watch{})).outcome() == "unavailable");
}

TEST_CASE_METHOD(Story, "a forgotten room answers all and leaves only its conversation",
                 "[L8][T1]") {
  with_agent();
  hold(GENERATE(as<std::string>{}, "agent: start", "files: call *"));
  auto& watching = watch();
  auto& called = done(call());
  send(msg::Forget{room});
  CHECK(leftovers().empty());
  CHECK_THAT(std::string{called.outcome()},
             Catch::Equals("not_found") || Catch::Equals("generation_retired"));
  CHECK(watching.outcome() == "ok");
  CHECK(asked("erase conversation") == 0);
  CHECK(done(send(msg::Inspect{room})).outcome() == "not_found");
  CHECK(room_actors() == 0);
}

TEST_CASE_METHOD(Story, "a forgotten room that does not close keeps trying out of sight", "[L7]") {
  go_live();
  auto& watching = watch();
  send(msg::Forget{room});
  fail("close files");
  CHECK(done(start()).outcome() == "not_found");
  advance(6min);
  CHECK(leftovers().empty());
  CHECK(watching.outcome() == "ok");
  CHECK(room_actors() == 0);
  CHECK(done(send(msg::Inspect{room})).outcome() == "not_found");
}

TEST_CASE_METHOD(Story, "a removal ends the old room's watches and not the new one's", "[A5]") {
  go_live();
  const std::array old{&watch(), &send(msg::Listen{room})};
  hold("close files");
  if (GENERATE(true, false))
    send(msg::Remove{room});
  else
    send(msg::Forget{room});
  put();
  const std::array fresh{&watch(), &send(msg::Listen{room})};
  run();
  let_through("close files");
  CHECK(done(start()).outcome() == "ok");
  for (const auto* each : old)
    CHECK(each->outcome() == "ok");
  for (const auto* each : fresh)
    CHECK(each->outcome() == "waiting");
  CHECK(fresh[0]->seen<event::RoomChanged>().at(0).state == RoomState::starting);
}

TEST_CASE_METHOD(Story, "a removal that failed ends no watch later", "[A5]") {
  go_live();
  auto& removed = send(msg::Remove{room});
  fail("close files");
  REQUIRE(done(removed).outcome() == "close_failed");
  auto& watching = watch();
  advance(1s);
  CHECK(status().state == RoomState::idle);
  CHECK(watching.outcome() == "waiting");
}

TEST_CASE_METHOD(Story, "whatever meets a dying room is answered", "[T1]") {
  hold("files: initialize");
  auto& waiting = call();
  until<msg::Resolved>({.to = "room"});
  for (std::size_t actor = 0; actor < stage().ready(); ++actor)
    if (stage().peek(actor).to() == "room")
      stage().kill(actor);
  pause(GENERATE(as<std::string>{}, "room", "feed"));
  run();
  auto& called = call();
  const std::array others{&watch(), &send(msg::Listen{room})};
  run();
  resume("room");
  resume("feed");
  run();
  CHECK(waiting.outcome() == "unavailable");
  CHECK(called.outcome() == "unavailable");
  for (const auto* each : others)
    CHECK(each->outcome() == "unavailable");
}

TEST_CASE_METHOD(ScriptedHost, "a listener needs no sink and a resolver must answer", "[R3]") {
  REQUIRE(host().put({"r"}, "/work/r", {.servers = {stdio_server("files")}}));
  host().listen({.room = {"r"}}, nullptr);
  host().start({"r"}, nullptr);
  run();
  world().tools("files").emplace_back("more");
  world().server("files").announce_changed_tools();
  CHECK_NOTHROW(advance(1s));

  const auto drops = [](const ResolveRequest&, const std::stop_token&,
                        const Handler<ResolvedServers>&) {};
  REQUIRE(host().put({"r"}, "/work/r", {.resolver = function_resolver(drops)}));
  std::optional<Result<void>> started;
  host().start({"r"}, [&](Result<void> result) { started = std::move(result); });
  run();
  CHECK_THAT(started.value().error().detail, Contains("dropped its handler"));
}

} // namespace roomhost::test
