#include "story.hpp"

#include <roomhost/messages/to_json.hpp>

namespace roomhost::test {

TEST_CASE_METHOD(Story, "an answer that races the deadline is the only one", "[T1]") {
  auto& pending = pending_call();
  files().progress(0);
  release("files: call echo");
  until<msg::ServerAnswered>({"connection", "call"});
  stage().advance_to(stage().now() + 5min);
  const bool deadline_first = GENERATE(true, false);
  if (deadline_first)
    deliver_first<caf::error>({.to = "call"});
  files().progress(0);
  CHECK(done(pending).outcome() == (deadline_first ? "timed_out" : "ok"));
  CHECK(pending.progress.size() == 1);
}

TEST_CASE_METHOD(Story, "a call that cannot be taken is refused at once", "[T2]") {
  settings.limits.pending_calls = 2;
  settings.limits.pending_bytes = 20;
  put();
  CHECK(done(call("nothing")).outcome() == "unknown_tool");
  CHECK(done(call("files__echo", "[]")).outcome() == "invalid_request");
  CHECK(done(call("files__echo", R"({"a":"twenty bytes and more"})")).outcome() ==
        "limit_exceeded");
  pending_call();
  CHECK_THAT(done(call("files__echo", R"({"a":"just twenty."})")).error().detail,
             Contains("limits.pendingBytes is 20"));
  pending_call();
  CHECK_THAT(done(call()).error().detail, Contains("limits.pendingCalls is 2"));
  CHECK(files().calls().size() == 2);
}

TEST_CASE_METHOD(Story, "an id that the agent has pending is refused", "[T2]") {
  running_turn();
  hold("files: call *");
  agent().call("a", "mcp__files_echo");
  agent().call("a", "mcp__files_echo");
  run();
  CHECK(agent().results().at(0).body["isError"].is_true());
  CHECK(files().calls().size() == 1);
  CHECK_FALSE(files().calls()[0].cancelled);
}

TEST_CASE_METHOD(Story, "a slot is held until its answer is written", "[T2][limits]") {
  settings.limits.pending_calls = 1;
  put();
  client().slow_writer = true;
  done(call());
  CHECK(done(call()).outcome() == "at_capacity");
  client().catch_up();
  CHECK(done(call()).outcome() == "ok");
}

TEST_CASE_METHOD(Story, "reading pauses while too many results wait to be written", "[limits]") {
  settings.limits.buffered_result_bytes = 10;
  put();
  client().slow_writer = true;
  done(call());
  done(call());
  auto& third = done(call());
  CHECK(files().unread());
  client().catch_up();
  CHECK(done(third).outcome() == "ok");
}

TEST_CASE_METHOD(Story, "a cancel frees the call and tells its server", "[T3][fault15]") {
  settings.limits.pending_calls = 1;
  settings.limits.idle_timeout = 0s;
  put();
  auto& pending = pending_call();
  client().leave(pending);
  expect<msg::AbortCall>({"room", "call"});
  expect<msg::Revoke>({"call", "connection"});
  CHECK(files().calls().at(0).cancelled);
  CHECK_FALSE(stage().next_timer());
  files().progress(0);
  let_through("files: call *");
  client().leave(pending);
  CHECK(done(call()).outcome() == "ok");
  CHECK(pending.outcome() == "waiting");
  CHECK(pending.progress.empty());
}

TEST_CASE_METHOD(Story, "a cancel that overtakes the answer silences it", "[T3]") {
  auto& pending = call();
  until<msg::CallFinished>({"call", "room"});
  client().leave(pending);
  deliver_first<msg::Leave>({.to = "host"});
  deliver_first<msg::Leave>({.to = "room"});
  expect_no<msg::CallAnswered>();
}

TEST_CASE_METHOD(Story, "a call is cancelled at its deadline whatever its progress", "[T4]") {
  world().resolver_answer.servers[0].call_timeout = 30s;
  auto& pending = pending_call();
  advance(29s);
  files().progress(0);
  advance(1s);
  CHECK_THAT(pending.error().message(),
             Contains("timed_out") && Contains("callTimeoutMs is 30000"));
  CHECK(files().calls().at(0).cancelled);
  release("files: call echo");
  expect_no<msg::CallAnswered>();
}

TEST_CASE_METHOD(Story, "a result that is overtaken by a retirement reaches no one", "[T5]") {
  auto& pending = call();
  until<msg::CallFinished>({"call", "room"});
  retire();
  deliver_first<msg::Retire>({.to = "host"});
  deliver_first<msg::Retire>({.to = "room"});
  expect<msg::CallFinished>();
  CHECK_THAT(done(pending).error().message(),
             Contains("generation_retired") && Contains("may have run"));
}

TEST_CASE_METHOD(Story, "a result does not reach a later call that reuses its id", "[T5][T3]") {
  running_turn();
  agent().call("a", "mcp__files_echo", R"({"n":1})");
  until<msg::CallAnswered>({"room", "agent"});
  agent().cancel("a");
  agent().call("a", "mcp__files_echo", R"({"n":2})");
  deliver_first<msg::Received>({.to = "agent"});
  deliver_first<msg::Received>({.to = "agent"});
  run();
  REQUIRE(agent().results().size() == 1);
  CHECK(agent().results()[0].body["details"].text() == R"({"n":2})");
}

TEST_CASE_METHOD(Story, "the calls of a caller that dies are cancelled", "[T5]") {
  pending_call();
  client().die();
  run();
  CHECK(files().calls().at(0).cancelled);
}

TEST_CASE_METHOD(Story, "a call from a closing agent does not wait for the next generation",
                 "[T5]") {
  running_turn();
  hold("agent: abort");
  done(retire());
  agent().call("late", "mcp__files_echo");
  expect<msg::AgentCall>();
  let_through("agent: abort");
  done(start());
  CHECK(asked("files: call *") == 0);
}

TEST_CASE_METHOD(Story, "progress that is too large is dropped and the call goes on", "[T6]") {
  settings.limits.agent_frame_bytes = 2 * kib;
  running_turn();
  hold("files: call *");
  agent().call("a", "mcp__files_echo");
  run();
  files().write(R"({"method":"notifications/progress","params":{"progressToken":2,"message":")" +
                std::string(4 * kib, 'x') + R"("}})");
  files().progress(0);
  release("files: call echo");
  run();
  REQUIRE(agent().updates().size() == 1);
  CHECK(agent().updates()[0].body["content"].text() == "[]");
  CHECK(agent().updates()[0].body["details"]["progress"].integer() == 1);
  CHECK(agent().results().size() == 1);
}

TEST_CASE_METHOD(Story, "a result over the limit is an error and the next call works", "[T8]") {
  settings.limits.result_bytes = 100;
  put();
  auto& large = done(call("files__echo", R"({"a":")" + std::string(100, 'x') + R"("})"));
  CHECK_THAT(large.error().message(), Contains("limit_exceeded") && Contains("resultBytes is 100"));
  CHECK(done(call()).outcome() == "ok");
}

TEST_CASE_METHOD(Story, "an answer that cannot reach the agent retires the generation", "[T9]") {
  auto& running = running_turn();
  agent().call("a", "mcp__files_echo");
  fail("agent: take result");
  CHECK(done(running).value().status == TurnStatus::failed);
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(Story, "payloads keep their spelling", "[T10]") {
  const std::string arguments = R"({"z":9007199254740993,"a":1.10,"s":"\ud83d"})";
  CHECK(done(call("files__echo", arguments)).value().result["structuredContent"].text() ==
        arguments);
}

TEST_CASE_METHOD(Story, "the model gets generic text and the operator a masked cause", "[P5][P6]") {
  auto& events = watch();
  running_turn();
  agent().call("a", "mcp__files_echo");
  fail("files: call echo");
  run();
  CHECK_THAT(std::string{agent().results().at(0).body.text()}, !Contains("could not run"));
  CHECK_THAT(events.seen<event::CallEnded>().at(0).error->detail,
             Contains("server \"files\"") && Contains("could not run echo with ***"));
  for (const auto& event : events.events)
    CHECK_THAT(to_json(event).take(), !Contains("token-r-1"));
}

TEST_CASE_METHOD(Story, "an authorization URL is opened with the platform's browser tool",
                 "[T11]") {
  settings.platform = {"paseo", http_server("paseo"), "", "", "new_tab", R"({"i":"Sign in"})"};
  world().tools("paseo") = {"new_tab"};
  put();
  const auto open = [&](std::string url = "https://id.test/a?b=c") -> auto& {
    return done(send(msg::OpenAuthorizationUrl{room, {}, std::move(url)}));
  };
  CHECK(open().outcome() == "not_live");
  go_live();
  auto& paseo = world().server("paseo");
  CHECK(open().outcome() == "ok");
  CHECK(paseo.calls().at(0).arguments.text() == R"({"url":"https://id.test/a?b=c","i":"Sign in"})");
  for (const auto* bad :
       {"file:///etc/passwd", "javascript:alert(1)", "https://me:pw@id.test/", "x"})
    CHECK(open(bad).outcome() == "invalid_request");

  hold("paseo: call *");
  for (const std::string code : {"browser_no_host", "browser_disabled", "server_failed"}) {
    auto& opening = open();
    paseo.answer(paseo.calls().size() - 1,
                 R"({"isError":true,"content":[{"text":")" + code + "\"}]}");
    CHECK(done(opening).outcome() == code);
  }
  auto& slow = open();
  for (int more = 0; more < 3; ++more)
    open();
  CHECK_THAT(open().error().detail, Contains("browserCalls is 4"));
  advance(20s);
  CHECK_THAT(slow.error().detail, Contains("browserTimeoutMs"));

  settings.tool_policy.deny = {"paseo/new_tab"};
  go_live();
  CHECK(open().outcome() == "unknown_tool");
}

TEST_CASE_METHOD(Story, "a start that fails for want of a sign-in first opens its page", "[T11]") {
  settings.platform = {"paseo", http_server("paseo"), "", "", "new_tab"};
  world().tools("paseo") = {"new_tab"};
  put();
  hold("*: initialize");
  hold("paseo: call *");
  auto& started = done(start());
  files().die({ChannelEnded::Cause::sign_in_required, "wants a sign-in", "https://id.test/a"});
  CHECK(done(started).outcome() == "waiting");
  release("paseo: initialize");
  CHECK(done(started).outcome() == "waiting");
  CHECK(world().server("paseo").calls().at(0).arguments.text() == R"({"url":"https://id.test/a"})");
  if (GENERATE(true, false))
    release("paseo: call new_tab");
  else
    advance(20s);
  CHECK(done(started).outcome() == "sign_in_required");
  CHECK(leftovers().empty());
}

} // namespace roomhost::test
