#include "story.hpp"

#include <roomhost/testkit/scripted_host.hpp>

namespace roomhost::test {
namespace {

std::vector<Error> crashes_in(const Replies<void>& watch) {
  std::vector<Error> crashes;
  for (const auto& warning : watch.seen<event::Warning>())
    if (warning.error.code == Errc::internal)
      crashes.push_back(warning.error);
  return crashes;
}

} // namespace

TEST_CASE_METHOD(Story, "a crash under a turn and a call ends both and leaves nothing", "[L12]") {
  const std::string kind = GENERATE("room", "connection", "agent", "turn");
  auto& events = watch();
  auto& running = running_turn();
  auto& called = pending_call();
  crash(kind);
  CHECK(leftovers().empty());
  REQUIRE(crashes_in(events).size() == 1);
  CHECK_THAT(crashes_in(events)[0].detail, Contains(kind + " actor threw std::runtime_error"));
  CHECK(running.value().error->code == Errc::internal);
  CHECK(world().saved_turns().at(0).second.status == TurnStatus::failed);
  CHECK(called.outcome() == "generation_retired");
  CHECK(status().last_error->code == Errc::internal);

  let_through("agent: finish");
  CHECK(done(turn()).value().turn == TurnId{2});
  CHECK(status().generation == Generation{2});
}

TEST_CASE_METHOD(Story, "a call or a queued turn that crashes fails alone", "[L12]") {
  auto& events = watch();
  auto& running = running_turn();
  auto& queued = turn();
  auto& called = pending_call();
  crash("call");
  crash("turn");
  CHECK(done(called).outcome() == "internal");
  CHECK(files().calls().at(0).cancelled);
  CHECK(queued.value().error->code == Errc::internal);
  CHECK(crashes_in(events).size() == 2);
  release("agent: finish");
  CHECK(done(running).value().status == TurnStatus::completed);
}

TEST_CASE_METHOD(Story, "a feed that crashes says so and goes on", "[L12]") {
  auto& events = watch();
  go_live();
  crash("feed");
  CHECK(done(call()).outcome() == "ok");
  CHECK(crashes_in(events).size() == 1);
  CHECK(events.seen<event::CallEnded>().size() == 1);
}

TEST_CASE_METHOD(Story, "a throw at any step of a generation's life is recovered from", "[L12]") {
  using Kind = FakeWorld::Act::Kind;
  const auto step = GENERATE(Kind::claim, Kind::resolve, Kind::write_overlay, Kind::open,
                             Kind::erase_overlay, Kind::release);
  world().on_act = [step, throws = 1](const FakeWorld::Act& act) mutable {
    if (act.kind == step && throws-- > 0)
      throw std::runtime_error{"a secret"};
  };
  with_agent();
  auto& events = watch();
  auto& started = done(start());
  auto& retired = done(retire());
  CHECK((step < Kind::erase_overlay ? started : retired).outcome() == "internal");
  advance(1s);
  CHECK(leftovers().empty());
  REQUIRE(crashes_in(events).size() == 1);
  CHECK_THAT(crashes_in(events)[0].detail, !Contains("secret"));
  go_live();
}

TEST_CASE_METHOD(Story, "a room that dies lets go in order, and its ids go on", "[L12]") {
  auto& all = send(msg::Watch{});
  auto& own = watch();
  auto& running = running_turn();
  auto& called = pending_call();
  hold("close files");
  send(msg::Inspect{room});
  until<msg::Inspect>({.to = "room"});
  stage().kill(stage().ready() - 1);
  CHECK(leftovers() == Names{"files", "overlay", "claim"});
  let_through("close files");
  CHECK(leftovers().empty());
  CHECK(room_actors() == 0);
  CHECK(crashes_in(all).size() == 1);
  CHECK(running.outcome() == "unavailable");
  CHECK(called.answered());
  CHECK(world().saved_turns().at(0).second.error->code == Errc::internal);
  CHECK(status().last_error->code == Errc::internal);

  auto& again = watch();
  turn();
  done(call());
  CHECK(again.events.front().id > own.events.back().id);
  CHECK(again.seen<event::CallStarted>().at(0).call == CallId{2});
  CHECK(status().active_turn == TurnId{2});
  CHECK(status().generation == Generation{2});
}

TEST_CASE_METHOD(ScriptedHost, "when the host dies every operation fails", "[L12]") {
  REQUIRE(host().put({"r"}, "/work/r", {.servers = {stdio_server("files")}}));
  hold("files: call *");
  std::vector<Errc> failures;
  const auto note = [&](const auto& result) {
    if (!result)
      failures.push_back(result.error().code);
  };
  std::size_t warnings = 0;
  const auto count = [&](const std::vector<Event>& events, const auto& more) {
    for (const auto& event : events)
      warnings += std::holds_alternative<event::Warning>(event.body) ? 1 : 0;
    more();
  };
  host().watch({.on_events = count}, Handler<void>{note});
  host().call({"r"}, {"files__echo"}, Handler<ToolResult>{note});
  run();
  crash(GENERATE(as<std::string>{}, "host", "facade"));
  run();
  CHECK(warnings == 1);
  CHECK(world().leftovers().empty());
  host().call({"r"}, {"files__echo"}, Handler<ToolResult>{note});
  host().status({"r"}, Handler<RoomStatus>{note});
  run();
  CHECK(failures == std::vector{Errc::generation_retired, Errc::internal, Errc::unavailable,
                                Errc::unavailable});
}

} // namespace roomhost::test
