#include "story.hpp"

namespace roomhost::test {

TEST_CASE_METHOD(Story, "turns run one at a time and each ends once with its tokens", "[L10]") {
  auto& first = running_turn();
  auto& second = turn("second");
  auto& third = done(turn("third"));
  CHECK(agent().prompts().size() == 1);
  agent().say("done");
  release("agent: finish");
  CHECK(done(first).value().text == "done");
  CHECK(first.value().usage.input == 10);
  send(msg::CancelTurn{room, {}, TurnId{3}});
  CHECK(done(third).value().status == TurnStatus::cancelled);
  fail("agent: finish");
  CHECK(done(second).value().status == TurnStatus::failed);
  CHECK(agent().prompts() == Names{"hello", "second"});
  CHECK(world().saved_turns().size() == 3);
}

TEST_CASE_METHOD(Story, "a turn goes on when its client dies", "[L10]") {
  running_turn();
  client().die();
  run();
  release("agent: finish");
  run();
  CHECK(world().saved_turns().at(0).second.status == TurnStatus::completed);
}

TEST_CASE_METHOD(Story, "a turn past the queue's limit is refused", "[limits]") {
  settings.limits.queued_turns = 1;
  running_turn();
  turn();
  CHECK_THAT(done(turn()).error().message(),
             Contains("at_capacity") && Contains("queuedTurns is 1"));
}

TEST_CASE_METHOD(Story, "a run that the agent starts by itself belongs to the turn before",
                 "[L10]") {
  settings.limits.idle_timeout = 1min;
  auto& events = watch();
  running_turn();
  release("agent: finish");
  run();
  agent().wake();
  agent().call("a", "mcp__files_echo");
  advance(10min);
  CHECK(agent().results().size() == 1);
  CHECK(status().state == RoomState::live);
  CHECK(status().activity.kind == ActivityKind::thinking);
  CHECK(events.events.back().turn == TurnId{1});

  hold("agent: abort");
  done(turn("next"));
  CHECK(agent().prompts().size() == 1);
  release("agent: abort");
  run();
  CHECK(agent().prompts().back() == "next");
}

TEST_CASE_METHOD(Story, "an agent that dies fails its turn and retires the generation", "[L11]") {
  auto& running = running_turn();
  auto& next = turn("next");
  agent().die();
  CHECK_THAT(done(running).value().error->message(),
             Contains("agent_failed") && Contains("status 1"));
  CHECK(next.events.at(0).generation == Generation{2});
}

TEST_CASE_METHOD(Story, "a turn fails at its deadline", "[N6]") {
  auto& running = running_turn();
  advance(2h - 1ms);
  CHECK(running.outcome() == "waiting");
  advance(1ms);
  CHECK_THAT(running.value().error->message(), Contains("timed_out") && Contains("turnTimeoutMs"));
  CHECK_FALSE(agent().running());
}

TEST_CASE_METHOD(Story, "every question gets an answer", "[N5]") {
  auto& running = running_turn();
  agent().ask("q", "Allow?");
  const auto question = done(running).seen<Question>().at(0);
  CHECK(status().activity.kind == ActivityKind::waiting);
  const auto answer = [&](Answer value) {
    return done(send(msg::AnswerQuestion{room, {}, question.id, std::move(value)})).outcome();
  };
  SECTION("from the client") {
    CHECK(answer("Maybe") == "invalid_request");
    CHECK(answer("Approve") == "ok");
    CHECK(agent().answers().at(0).body["value"].equals("Approve"));
  }
  SECTION("as a refusal at the deadline") {
    advance(10min);
    CHECK(agent().answers().at(0).body["cancelled"].is_true());
  }
  SECTION("as a refusal when the turn is aborted") {
    send(msg::CancelTurn{room});
    CHECK(done(running).value().status == TurnStatus::cancelled);
    CHECK(agent().answers().at(0).body["cancelled"].is_true());
  }
  CHECK(answer("Approve") == "not_found");
  CHECK(agent().answers().size() == 1);
}

TEST_CASE_METHOD(Story, "the agent's identity wins over its configured environment", "[C7][N4]") {
  settings.platform = PlatformSpec{"paseo"};
  settings.identity = {" a1 ", " "};
  settings.agent = fake_agent();
  settings.agent->env = {{"PASEO_AGENT_ID", "forged"}, {"PASEO_WORKSPACE_ID", "forged"}};
  go_live();
  const auto& environment = agent().process().env;
  CHECK(environment.at("PASEO_AGENT_ID") == "a1");
  CHECK_FALSE(environment.contains("PASEO_WORKSPACE_ID"));
  CHECK_FALSE(environment.contains("TOKEN"));
}

} // namespace roomhost::test
