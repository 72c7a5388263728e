#include "story.hpp"

namespace roomhost::test {
namespace {

/// Rooms `a` to `d`, of which one at a time may start its agent. No agent comes up by itself.
struct Burst : Script {
  Burst() : Script{0, 1} {
    for (const auto* room : {"a", "b", "c", "d"})
      put({room}, {.resolver = fake_resolver(), .agent = fake_agent()});
    hold("agent: start");
  }

  Replies<void>& start(const char* room) {
    auto& started = send(msg::Start{{room}});
    run();
    return started;
  }

  template <class M>
  auto answer_to(M request) {
    auto& replies = send(std::move(request));
    run();
    return replies.value();
  }

  Names resolved() {
    run();
    Names rooms;
    for (const auto& request : world().resolve_requests())
      rooms.push_back(request.room.value);
    return rooms;
  }
};

} // namespace

TEST_CASE_METHOD(Burst, "agents start in order and the wait is not on their deadline", "[Q1]") {
  std::vector<Replies<void>*> starts;
  for (const auto* room : {"c", "a", "d", "b"})
    starts.push_back(&start(room));
  CHECK(resolved() == Names{"c"});
  CHECK_FALSE(answer_to(msg::Inspect{{"c"}}).waiting_to_start);
  CHECK(answer_to(msg::Inspect{{"b"}}).waiting_to_start);
  CHECK(answer_to(msg::Inspect{{"b"}}).state == RoomState::starting);
  CHECK(answer_to(msg::InspectStartQueue{}).starting == 1);
  CHECK(answer_to(msg::InspectStartQueue{}).waiting == 3);

  for (const auto* started : starts) {
    advance(15s);
    CHECK(started->outcome() == "waiting");
    release("agent: start");
    run();
    CHECK(started->outcome() == "ok");
  }
  CHECK(resolved() == Names{"c", "a", "d", "b"});
  const auto queue = answer_to(msg::InspectStartQueue{});
  CHECK(queue.starting + queue.waiting == 0);
  CHECK(queue.waited == 15s + 30s + 45s);
}

TEST_CASE_METHOD(Burst, "a start that ends in any way lets the next one begin", "[Q1]") {
  auto& first = start("a");
  auto& second = start("b");
  start("c");
  client().leave(second);
  run();
  SECTION("timed out") {
    advance(20s);
    CHECK(first.error().retryable);
  }
  SECTION("failed") {
    fail("agent: start");
  }
  SECTION("retired with an agent that does not close") {
    hold("close agent");
    send(msg::Retire{{"a"}});
  }
  SECTION("forgotten") {
    send(msg::Forget{{"a"}});
  }
  CHECK(resolved() == Names{"a", "c"});
}

TEST_CASE_METHOD(Burst, "a room without an agent does not wait", "[Q1]") {
  start("a");
  put({"tools"}, {.servers = {stdio_server("files")}});
  CHECK(start("tools").outcome() == "ok");
}

TEST_CASE_METHOD(Burst, "a slow resolver lets others pass and then goes first", "[Q1]") {
  hold("resolve");
  auto& slow = start("a");
  start("b");
  start("c");
  advance(1s);
  CHECK(resolved() == Names{"a", "b"});
  let_through("resolve");
  CHECK(asked("agent: start") == 1);
  CHECK(answer_to(msg::Inspect{{"a"}}).waiting_to_start);
  release("agent: start");
  release("agent: start");
  run();
  CHECK(slow.outcome() == "ok");
}

TEST_CASE_METHOD(Story, "a start that times out at any step may be tried again", "[Q1]") {
  const std::string step =
      GENERATE("claim", "resolve", "write overlay", "files: initialize", "agent: start");
  with_agent();
  hold(step);
  auto& started = start();
  advance(20s);
  let_through(step);
  CHECK(done(started).error().retryable);
}

} // namespace roomhost::test
