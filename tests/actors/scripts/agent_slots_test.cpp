#include "story.hpp"

namespace roomhost::test {
namespace {

/// Rooms `a` to `d`, which share a few agents. No turn ends by itself.
struct Crowd : Script {
  explicit Crowd(std::size_t agents = 1, std::size_t live_rooms = 0)
      : Script{live_rooms, 1, agents} {
    settings.servers = {stdio_server("files")};
    put({"tools"}, settings);
    settings.agent = fake_agent();
    put_all();
    hold("agent: finish");
  }

  void put_all() {
    for (const auto* room : {"a", "b", "c", "d"})
      put({room}, settings);
  }

  template <class M>
  auto& done(M message) {
    auto& replies = send(std::move(message));
    run();
    return replies;
  }

  Replies<TurnOutcome>& turn(const char* room) { return done(msg::Turn{{room}, {}, {"hello"}}); }
  Replies<ToolResult>& call(const char* room) {
    return done(msg::Call{.room = {room}, .tool = "files__echo"});
  }
  RoomStatus status(const char* room) { return done(msg::Inspect{{room}}).value(); }
  LiveAgentsStatus slots() { return done(msg::InspectStartQueue{}).value().live_agents; }

  void finish() {
    release("agent: finish");
    run();
  }

  /// The rooms whose agents have not been seen dead.
  Names agents() {
    run();
    Names rooms;
    for (const auto& handle : world().handles())
      if (dynamic_cast<FakeAgent*>(handle.get()) != nullptr && !handle->closed())
        rooms.push_back(handle->owner().room.value);
    return rooms;
  }

  RoomSettings settings;
};

struct CrowdOfTwo : Crowd {
  CrowdOfTwo() : Crowd{2} {}
};

bool completed(const Replies<TurnOutcome>& turn) {
  return turn.outcome() == "ok" && turn.value().status == TurnStatus::completed;
}

} // namespace

TEST_CASE_METHOD(CrowdOfTwo, "the quietest agent makes room, and a room without one stays",
                 "[Q2]") {
  for (const auto* room : {"tools", "a", "b", "a", "c"})
    CHECK(call(room).outcome() == "ok");
  CHECK(agents() == Names{"a", "c"});
  CHECK(status("b").state == RoomState::idle);
  CHECK(status("tools").state == RoomState::live);
}

TEST_CASE_METHOD(Crowd, "a turn waits in order, in sight, and past the start timeout", "[Q2][Q3]") {
  auto& events = send(msg::Watch{{"c"}});
  turn("a");
  auto& second = turn("c");
  turn("b");
  advance(5min);
  CHECK(second.outcome() == "waiting");
  CHECK(status("c").waiting_for_agent);
  CHECK(status("c").queued_turns.size() == 1);
  CHECK_FALSE(status("a").waiting_for_agent);
  CHECK(slots().live == 1);
  CHECK(slots().waiting == 2);
  CHECK(world().claims().size() == 1);
  CHECK(call("tools").outcome() == "ok");

  finish();
  CHECK(agents() == Names{"c"});
  CHECK_FALSE(status("c").waiting_for_agent);
  CHECK(slots().waited == 5min);
  finish();
  CHECK(completed(second));
  std::vector<bool> waits;
  for (const auto& change : events.seen<event::RoomChanged>())
    if (change.waiting_for_agent)
      waits.push_back(*change.waiting_for_agent);
  CHECK(waits == std::vector{true, false});
}

TEST_CASE_METHOD(Crowd, "an agent counts until it is seen dead", "[Q2]") {
  call("a");
  hold("close agent");
  SECTION("closing") {
    turn("b");
  }
  SECTION("stuck") {
    turn("b");
    fail("close agent");
    REQUIRE(status("a").state == RoomState::stuck);
  }
  SECTION("after its room has died") {
    send(msg::Inspect{{"a"}});
    until<msg::Inspect>({.to = "room"});
    stage().kill(stage().ready() - 1);
    turn("b");
  }
  CHECK(agents() == Names{"a"});
  let_through("close agent");
  advance(2s);
  CHECK(agents() == Names{"b"});
}

TEST_CASE_METHOD(CrowdOfTwo, "nobody waits for a stuck room while another is quiet", "[Q2]") {
  call("a");
  call("b");
  hold("close agent");
  turn("c");
  CHECK(status("b").state == RoomState::live);
  fail("close agent");
  release("close agent");
  CHECK(agents() == Names{"a", "c"});
}

TEST_CASE_METHOD(Crowd, "rooms with queues of turns take turns, and lose none", "[Q3]") {
  std::vector<Replies<TurnOutcome>*> turns;
  for (const auto* room : {"a", "a", "a", "a", "b", "b", "c"})
    turns.push_back(&turn(room));
  for (const auto* room : {"a", "b", "c", "a", "b", "a", "a"}) {
    CHECK(agents() == Names{room});
    finish();
  }
  for (const auto* each : turns)
    CHECK(completed(*each));
  CHECK(status("a").generation == Generation{3});
}

TEST_CASE_METHOD(CrowdOfTwo, "the first room to end a turn gives way, and only that", "[Q3]") {
  for (const auto* room : {"a", "a", "b", "b", "c"})
    turn(room);
  hold("close agent");
  finish();
  finish();
  CHECK(status("a").state == RoomState::retiring);
  CHECK(status("b").active_turn == TurnId{2});
}

TEST_CASE_METHOD(Crowd, "a room gives way once its calls have ended, and new ones wait", "[Q3]") {
  hold("files: call *");
  auto& first = call("a");
  turn("b");
  auto& second = call("a");
  CHECK(agents() == Names{"a"});
  let_through("files: call *");
  CHECK(agents() == Names{"b"});
  CHECK(first.outcome() == "ok");
  CHECK(second.outcome() == "waiting");
  finish();
  CHECK(second.outcome() == "ok");
}

TEST_CASE_METHOD(CrowdOfTwo, "a long call does not keep a waiter from a quiet room", "[Q3]") {
  hold("files: call *");
  call("a");
  turn("b");
  turn("c");
  finish();
  CHECK(agents() == Names{"a", "c"});
}

TEST_CASE_METHOD(Crowd, "whatever started a room is served before it gives way", "[Q3]") {
  turn("a");
  auto& read = done(msg::ReadConversation{{"b"}});
  auto& listed = done(msg::ListTools{{"c"}});
  auto& started = done(msg::Start{{"d"}});
  turn("a");
  finish();
  CHECK(read.outcome() == "ok");
  CHECK(listed.outcome() == "ok");
  CHECK(started.outcome() == "ok");
  CHECK(agents() == Names{"a"});
}

TEST_CASE_METHOD(Crowd, "a turn with an open question keeps its agent", "[Q2]") {
  turn("a");
  world().agent().ask("q", "Go on?");
  turn("b");
  advance(5min);
  CHECK(done(msg::ListQuestions{{"a"}}).value().size() == 1);
  CHECK(agents() == Names{"a"});
}

TEST_CASE_METHOD(Crowd, "an agent's own run is left alone until a turn would end it", "[Q3]") {
  turn("a");
  finish();
  world().agent().wake();
  run();
  turn("b");
  CHECK(status("a").state == RoomState::live);
  turn("a");
  CHECK(agents() == Names{"b"});
}

TEST_CASE_METHOD(Crowd, "a turn that crosses the request to give way is kept", "[Q3]") {
  call("a");
  send(msg::Start{{"b"}});
  until<msg::NeedAgentSlot>();
  auto& crossing = send(msg::Turn{{"a"}, {}, {"hello"}});
  deliver_first<msg::Turn>({.to = "host"});
  deliver_first<msg::NeedAgentSlot>();
  finish();
  CHECK(completed(crossing));
  CHECK(status("a").generation == Generation{2});
}

TEST_CASE_METHOD(Crowd, "each piece of work waits for its own bound", "[Q3]") {
  turn("a");
  auto& early = turn("b");
  auto& called = call("b");
  advance(9min);
  auto& late = turn("b");
  advance(1min);
  REQUIRE(early.value().error);
  for (const auto& error : {*early.value().error, called.error()}) {
    CHECK(error.code == Errc::at_capacity);
    CHECK(error.retryable);
    CHECK_THAT(error.detail, Contains("maxLiveAgents is 1") && Contains("agentWaitTimeoutMs"));
  }
  CHECK(late.outcome() == "waiting");
  advance(9min);
  CHECK(late.value().status == TurnStatus::failed);
  CHECK(status("b").last_error == late.value().error);
  CHECK(slots().waiting == 0);
}

TEST_CASE_METHOD(Crowd, "a turn that was put off outlasts the bound, and a busy workspace",
                 "[Q3]") {
  turn("a");
  auto& put_off = turn("a");
  turn("b");
  finish();
  advance(1h);
  hold("claim");
  finish();
  fail("claim");
  let_through("claim");
  advance(1s);
  finish();
  CHECK(completed(put_off));
}

TEST_CASE("recovered turns wait for an agent past the bound", "[Q3][J6]") {
  Crowd killed{2};
  const auto& ledger = killed.world().use_journal();
  killed.settings.agent->recovery = Recovery::resume;
  killed.put_all();
  killed.turn("a");
  killed.turn("b");
  killed.advance(100ms);

  Crowd next;
  next.world().use_journal(ledger.rooms());
  next.settings = killed.settings;
  next.put_all();
  next.done(msg::Recover{{"a"}});
  next.done(msg::Recover{{"b"}});
  next.advance(1h);
  CHECK(next.status("b").waiting_for_agent);
  next.finish();
  CHECK(next.agents() == Names{"b"});
  CHECK(next.world().agent().running());
}

TEST_CASE_METHOD(Crowd, "a wait that ends in any way gives its place to the next", "[Q3]") {
  turn("a");
  auto& waiting = turn("b");
  turn("c");
  SECTION("cancelled") {
    done(msg::CancelTurn{{"b"}, {}, TurnId{1}});
    CHECK(waiting.value().status == TurnStatus::cancelled);
  }
  SECTION("removed") {
    CHECK(done(msg::Remove{{"b"}}).outcome() == "ok");
    CHECK(waiting.value().error->code == Errc::not_found);
  }
  SECTION("left with no agent") {
    put({"b"}, {});
    run();
    CHECK(waiting.value().error->code == Errc::invalid_request);
  }
  CHECK(slots().waiting == 1);
  finish();
  CHECK(agents() == Names{"c"});
}

TEST_CASE_METHOD(Crowd, "a retirement or a new spec costs a waiting turn nothing", "[Q3][L6]") {
  turn("a");
  turn("b");
  advance(1s);
  turn("c");
  SECTION("retired") {
    CHECK(done(msg::Retire{{"b"}}).outcome() == "ok");
  }
  SECTION("put") {
    settings.limits.pending_calls = 7;
    put({"b"}, settings);
  }
  CHECK(slots().waiting == 2);
  finish();
  CHECK(agents() == Names{"b"});
}

TEST_CASE_METHOD(Crowd, "a shutdown ends the wait and starts nothing", "[Q3]") {
  turn("a");
  auto& waiting = turn("b");
  auto& stopped = done(msg::Shutdown{1min});
  CHECK(waiting.value().error->code == Errc::unavailable);
  finish();
  CHECK(stopped.outcome() == "ok");
  CHECK(asked("agent: start") == 1);
}

TEST_CASE("a room that waits for an agent takes no live room's place", "[Q2]") {
  Crowd crowd{1, 2};
  crowd.call("tools");
  crowd.turn("a");
  auto& waiting = crowd.turn("b");
  crowd.finish();
  crowd.finish();
  CHECK(completed(waiting));
  CHECK(crowd.status("tools").state == RoomState::live);
}

} // namespace roomhost::test
