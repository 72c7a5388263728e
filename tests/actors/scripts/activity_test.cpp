#include "story.hpp"

#include <roomhost/messages/to_json.hpp>

namespace roomhost::test {

TEST_CASE_METHOD(Story, "activity covers the whole turn and a cancelled tool leaves none", "[A1]") {
  auto& running = running_turn();
  hold("files: call *");
  agent().call("a", "mcp__files_echo");
  run();
  CHECK(status().activity == Activity{ActivityKind::tool, "mcp__files_echo"});
  agent().cancel("a");
  release("agent: finish");
  CHECK(done(running).seen<Activity>() ==
        std::vector<Activity>{{ActivityKind::thinking},
                              {ActivityKind::tool, "mcp__files_echo"},
                              {ActivityKind::thinking},
                              {ActivityKind::idle}});
}

TEST_CASE_METHOD(Story, "with names off no event names a tool from the next report on", "[A2]") {
  auto& all = send(msg::Watch{});
  auto& running = running_turn();
  agent().call("a", "mcp__files_echo");
  CHECK(done(all).seen<event::CallStarted>().at(0).tool == "mcp__files_echo");
  all.events.clear();

  settings.tool_names_in_activity = false;
  put();
  auto& replayed = done(send(msg::Watch{room, {}, {}, EventId{}}));
  agent().call("b", "mcp__files_echo");
  run();
  agent().call("c", "mcp__files_echo");
  fail("files: call echo");
  agent().ask("q", "Allow tool: echo");
  run();
  CHECK(all.seen<event::CallEnded>().size() == 2);
  for (const auto* watch : {&all, &replayed})
    for (const auto& event : watch->events)
      CHECK_THAT(to_json(event).take(), !Contains("echo"));
  CHECK(running.seen<Question>().at(0).title == "Allow tool: echo");
}

TEST_CASE_METHOD(Story, "a reported name is short and printable", "[A3]") {
  running_turn();
  hold("agent: take result");
  agent().call("a", "\x1b[2J\n" + std::string(58, 'x') + "é and more");
  run();
  CHECK(status().activity.tool == " [2J " + std::string(58, 'x'));
}

TEST_CASE_METHOD(Story, "an earlier turn's report is dropped once a later turn has begun", "[A4]") {
  running_turn();
  release("agent: finish");
  run();
  auto& events = watch();
  pause("turn");
  agent().wake();
  agent().call("a", "old_work");
  done(turn("next"));
  deliver_first<msg::BeginTurn>();
  expect<msg::Report>({"turn", "feed"});
  resume("turn");
  expect<step::Doing>({"agent", "turn"});
  run();
  for (const auto& event : events.events)
    if (std::holds_alternative<Activity>(event.body))
      CHECK(event.turn == TurnId{2});
  CHECK(status().activity == Activity{ActivityKind::thinking});
}

TEST_CASE_METHOD(Story, "a slow observer slows nothing and is told what it missed", "[A5]") {
  auto& slow = add_client();
  slow.slow_observer = true;
  auto& behind = slow.send(msg::Watch{room});
  auto& dead = add_client();
  dead.send(msg::Watch{room});
  auto& abreast = watch();
  auto& running = running_turn();
  dead.die();
  for (int word = 0; word < 2500; ++word) {
    agent().say("x");
    run();
  }
  release("agent: finish");
  CHECK(done(running).value().text.size() == 2500);
  slow.catch_up();
  const auto missed = done(behind).seen<event::Missed>().at(0).count;
  CHECK(missed > 0);
  CHECK(behind.events.size() - 1 + missed == abreast.events.size());
  CHECK(behind.events.back().id == abreast.events.back().id);
}

TEST_CASE_METHOD(Story, "a watch resumes after the last event that it saw", "[A5]") {
  auto& first = watch();
  done(call());
  const auto seen = first.events.at(1).id;
  auto& resumed = done(send(msg::Watch{room, {}, {}, seen}));
  CHECK(resumed.events.size() == first.events.size() - 2);
  client().leave(first);
  client().leave(resumed);
  retire();
  advance(1h);
  CHECK(done(send(msg::Watch{room, {}, {}, seen})).seen<event::Missed>().at(0).count > 0);
}

} // namespace roomhost::test
