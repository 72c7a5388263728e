#include "story.hpp"

namespace roomhost::test {

TEST_CASE_METHOD(Story, "overlapping retirements join", "[L3]") {
  go_live();
  hold("close files");
  auto& first = done(retire());
  auto& second = done(retire());
  CHECK(first.outcome() == "waiting");
  CHECK(second.outcome() == "waiting");
  const bool closes = GENERATE(true, false);
  closes ? release("close files") : fail("close files");
  run();
  CHECK(first.outcome() == (closes ? "ok" : "close_failed"));
  CHECK(second.outcome() == first.outcome());
  CHECK(asked("close files") == 1);
}

TEST_CASE_METHOD(Story, "retiring an idle room does nothing", "[L3]") {
  CHECK(done(retire()).outcome() == "ok");
  CHECK(actions().history().empty());
  expect_nothing_more();
}

TEST_CASE_METHOD(Story, "retirement closes nothing until the turn is finalized", "[L4]") {
  auto& running = running_turn();
  hold("save turn");
  auto& retired = retire();
  expect<msg::AbortRun>({"turn", "agent"});
  expect<msg::ReportTurnEnd>({"turn", "feed"});
  expect_no<msg::Close>();
  release("save turn");
  expect<msg::TurnFinalized>({"turn", "room"});
  expect<msg::Close>({"room", "agent"});
  CHECK(done(retired).outcome() == "ok");
  CHECK(running.value().status == TurnStatus::cancelled);
  CHECK(world().saved_turns().size() == 1);
}

TEST_CASE_METHOD(Story, "retirement does not wait for the turn's caller", "[L4]") {
  running_turn();
  pause("client");
  retire();
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(Story, "a turn that ignores its abort is finalized anyway and its agent closed",
                 "[L4]") {
  auto& running = running_turn();
  hold("agent: abort");
  send(msg::CancelTurn{room});
  advance(5s - 1ms);
  CHECK(running.outcome() == "waiting");
  advance(1ms);
  CHECK(running.value().status == TurnStatus::cancelled);
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(Story, "a failed save is reported and delays nothing", "[L4]") {
  auto& events = watch();
  running_turn();
  auto& retired = retire();
  fail("save turn");
  CHECK(done(retired).outcome() == "ok");
  CHECK_THAT(events.seen<event::Warning>().at(0).error.detail, Contains("turn 1 was not saved"));
}

TEST_CASE_METHOD(Story, "a drain serves the turn and the calls to their end", "[L4]") {
  auto& running = running_turn();
  auto& pending = pending_call();
  auto& drained = done(retire(RetireMode::drain));
  agent().call("a", "mcp__files_echo");
  run();
  CHECK(files().calls().size() == 2);
  SECTION("and then closes") {
    let_through("files: call *");
    run();
    CHECK(drained.outcome() == "waiting");
    release("agent: finish");
    CHECK(done(running).value().status == TurnStatus::completed);
    CHECK(pending.outcome() == "ok");
  }
  SECTION("unless a plain retirement cuts it short") {
    retire();
    CHECK(done(running).value().status == TurnStatus::cancelled);
    CHECK(pending.outcome() == "generation_retired");
  }
  CHECK(drained.outcome() == "ok");
}

TEST_CASE_METHOD(Story, "a waiter that leaves or dies only stops waiting", "[L5]") {
  pending_call();
  auto& mortal = add_client();
  auto& leaver = retire(RetireMode::drain);
  auto& other = done(mortal.send(msg::Retire{room, {}, RetireMode::drain}));
  client().leave(leaver);
  CHECK(done(leaver).outcome() == "cancelled");
  CHECK(other.outcome() == "waiting");
  mortal.die();
  CHECK(status().state == RoomState::retiring);
  release("files: call echo");
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(Story,
                 "work that comes during a retirement waits in order for the next generation",
                 "[L6]") {
  with_agent();
  pending_call();
  retire(RetireMode::drain);
  auto& first = call("files__echo", R"({"n":1})");
  turn("one");
  call("files__echo", R"({"n":2})");
  done(turn("two"));
  CHECK(files().calls().size() == 1);
  CHECK(agent().prompts().empty());
  let_through("files: call *");
  CHECK(served_with(done(first)) == "token-r-2");
  CHECK(files().calls().at(1).arguments.text() == R"({"n":2})");
  CHECK(agent().prompts() == Names{"one", "two"});
}

TEST_CASE_METHOD(Story, "a failed close keeps the handle with the overlay and the claim", "[L7]") {
  with_agent();
  go_live();
  hold("close agent");
  auto& retired = retire();
  fail("close agent");
  expect<msg::CloseFailed>({"agent", "room"});
  CHECK(done(retired).outcome() == "close_failed");
  CHECK(status().state == RoomState::stuck);
  CHECK(leftovers() == Names{"agent", "overlay", "claim"});

  SECTION("until the next retirement closes it") {
    auto& again = retire();
    release("close agent");
    CHECK(done(again).outcome() == "ok");
    CHECK(leftovers().empty());
  }
  SECTION("until the next work closes it and then starts") {
    auto& work = done(call());
    CHECK(asked("claim") == 1);
    release("close agent");
    CHECK(served_with(done(work)) == "token-r-2");
  }
  SECTION("and work whose retry fails is told so") {
    auto& work = call();
    auto& prompt = done(turn());
    fail("close agent");
    CHECK(done(work).outcome() == "close_failed");
    CHECK(prompt.value().error->code == Errc::close_failed);
    CHECK(asked("claim") == 1);
  }
  SECTION("and a timer retries with growing delays") {
    std::size_t attempts = 1;
    for (const auto delay : {1s, 2s, 4s}) {
      advance(delay - 1ms);
      CHECK(asked("close agent") == attempts);
      advance(1ms);
      REQUIRE(asked("close agent") == ++attempts);
      fail("close agent");
    }
    let_through("close agent");
    advance(8s);
    CHECK(leftovers().empty());
  }
}

TEST_CASE_METHOD(Story, "work that came during a close that fails gets a retry of its own",
                 "[L7]") {
  go_live();
  hold("close files");
  retire();
  auto& work = done(call());
  fail("close files");
  release("close files");
  CHECK(served_with(done(work)) == "token-r-2");
}

TEST_CASE_METHOD(Story, "a close that never ends makes the room stuck", "[L7]") {
  go_live();
  hold("close files");
  auto& retired = retire();
  advance(6s);
  CHECK_THAT(retired.error().detail, Contains("\"files\": it did not close in time"));
  release("close files");
  advance(1s);
  CHECK(leftovers().empty());
  CHECK(asked("close files") == 1);
}

TEST_CASE_METHOD(Story, "closing tries all and retries only what failed", "[L8]") {
  world().resolver_answer.servers.push_back(stdio_server("notes"));
  with_agent();
  go_live();
  hold("close *");
  auto& retired = retire();
  fail("close files");
  fail("close agent");
  release("close notes");
  CHECK_THAT(done(retired).error().detail, Contains("\"files\"") && Contains("the agent"));
  let_through("close *");
  CHECK(done(retire()).outcome() == "ok");
  CHECK(asked("close files") == 2);
  CHECK(asked("close notes") == 1);
}

TEST_CASE_METHOD(Story, "closing goes from calls to children to the overlay to the claim",
                 "[L8][N2]") {
  with_agent();
  pending_call();
  pause("call");
  retire();
  expect_no<msg::Close>();
  resume("call");
  expect<msg::Revoke>({"call", "connection"});
  run();
  const auto& history = actions().history();
  CHECK(Names{history.end() - 4, history.end()} ==
        Names{"close files", "close agent", "erase overlay", "release"});
}

TEST_CASE_METHOD(Story, "what cannot be mended is reported and does not make the room stuck",
                 "[L8][P1]") {
  with_agent();
  go_live();
  auto& retired = retire();
  SECTION("an overlay that cannot be deleted") {
    fail("erase overlay");
    CHECK_THAT(done(retired).error().detail, Contains("overlay"));
  }
  SECTION("a guard that was killed") {
    files().lose_guard();
    CHECK(done(retired).outcome() == "guard_lost");
  }
  CHECK(status().state == RoomState::idle);
  CHECK(status().last_error == retired.error());
  CHECK(world().claims().empty());
}

TEST_CASE_METHOD(Story, "a room retires when it has had no work for its idle timeout", "[limits]") {
  settings.limits.idle_timeout = 1min;
  put();
  pending_call();
  advance(2min);
  release("files: call echo");
  advance(1min - 1ms);
  CHECK(status().state == RoomState::live);
  advance(1ms);
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(Story, "an idle room gives up its actors and keeps its numbers", "[limits]") {
  with_agent();
  done(turn());
  retire();
  advance(5min);
  CHECK(room_actors() == 0);
  CHECK_FALSE(stage().next_timer());
  CHECK(status().generation == Generation{1});
  CHECK(room_actors() == 0);
  CHECK(done(turn()).value().turn == TurnId{2});
}

TEST_CASE_METHOD(Story, "work that overtakes a room's offer to rest is served", "[limits]") {
  done(retire());
  stage().advance_to(stage().now() + 5min);
  until<msg::OfferToRest>({.to = "host"});
  auto& work = call();
  deliver_first<msg::Call>({.to = "host"});
  CHECK(done(work).outcome() == "ok");
}

TEST_CASE_METHOD(Story, "a new spec drains the generation unless only activity differs", "[L4]") {
  auto& pending = pending_call();
  settings.tool_names_in_activity = false;
  put();
  CHECK(status().state == RoomState::live);
  settings.identity.agent_id = "other";
  put();
  CHECK(status().state == RoomState::retiring);
  release("files: call echo");
  CHECK(done(pending).outcome() == "ok");
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(Story, "a room that is made again waits for its conversation to be erased",
                 "[L10]") {
  running_turn();
  auto& queued = turn();
  hold("erase conversation");
  auto& removed = done(send(msg::Remove{room}));
  CHECK(queued.value().error->code == Errc::not_found);
  CHECK(done(start()).outcome() == "not_found");
  put();
  auto& started = done(start());
  CHECK(asked("claim") == 1);
  release("erase conversation");
  CHECK(done(removed).outcome() == "ok");
  CHECK(started.outcome() == "ok");
}

TEST_CASE_METHOD(Story, "a shutdown drains for as long as it was told to", "[L4]") {
  auto& all = send(msg::Watch{});
  auto& running = running_turn();
  auto& queued = turn();
  auto& stopped = done(send(msg::Shutdown{10s}));
  CHECK(queued.value().error->code == Errc::unavailable);
  CHECK(done(call()).outcome() == "unavailable");
  advance(10s - 1ms);
  CHECK(running.outcome() == "waiting");
  advance(1ms);
  CHECK(stopped.outcome() == "ok");
  CHECK(all.outcome() == "ok");
  CHECK(all.seen<event::RoomChanged>().back().state == RoomState::idle);
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(Story, "a shutdown fails if a room does not close", "[L7]") {
  go_live();
  auto& stopped = send(msg::Shutdown{});
  fail("close files");
  CHECK_THAT(done(stopped).error().message(), Contains("close_failed: room r:"));
}

TEST_CASE_METHOD(Story, "a claim that lapses fences its generation at once, and no later one",
                 "[L1][T5]") {
  auto& running = running_turn();
  auto& pending = pending_call();
  const bool late = GENERATE(false, true);
  if (late) {
    done(retire());
    hold("claim");
    auto& next = done(start());
    world().lose_claim(room);
    release("claim");
    CHECK(done(next).outcome() == "ok");
    return;
  }
  retire(RetireMode::drain);
  world().lose_claim(room);
  CHECK(done(pending).outcome() == "generation_retired");
  CHECK(running.value().status == TurnStatus::failed);
  CHECK(running.value().error->code == Errc::unavailable);
  CHECK(leftovers().empty());
}

} // namespace roomhost::test
