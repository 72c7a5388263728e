#include "journal_story.hpp"

using namespace roomhost;
using namespace roomhost::test;

TEST_CASE_METHOD(ResumingStory, "the next host runs the turns in order, with no request", "[J6]") {
  send(msg::Turn{.room = room, .prompt = {"first"}, .idempotency_key = "k"});
  done(turn("second"));
  agent().reply();
  entries();
  if (GENERATE(false, true))
    CHECK(done(send(msg::Shutdown{})).outcome() == "ok");

  JournalStory next{*this};
  auto& retry =
      next.done(next.send(msg::Turn{.room = room, .prompt = {"first"}, .idempotency_key = "k"}));
  next.finish();
  next.finish();
  CHECK(retry.value().turn == TurnId{1});
  CHECK(retry.value().usage.input == 20);
  REQUIRE(next.agent().prompts().size() == 2);
  CHECK_THAT(next.agent().prompts()[0], Catch::StartsWith("[Resumed]"));
  CHECK(next.agent().prompts()[1] == "second");
  CHECK(next.each(EntryType::turn_ended, "status") == Names{"completed", "completed"});
}

TEST_CASE_METHOD(ResumingStory, "a steer that a crash drops gets its notice", "[J4]") {
  const bool resumes = GENERATE(false, true);
  settings.agent->recovery = resumes ? Recovery::resume : Recovery::fail;
  put();
  done(turn());
  hold("agent: read steer");
  CHECK(done(send(msg::Steer{room, {}, {1}, "lost"})).outcome() == "ok");

  JournalStory next{*this};
  next.done(next.send(msg::Recover{room}));
  CHECK(next.each(EntryType::notice, "code") ==
        (resumes ? Names{"steer_dropped", "interrupted"} : Names{"steer_dropped"}));
}

TEST_CASE_METHOD(ResumingStory, "whoever waits for a suspended turn is told that it goes on",
                 "[J6]") {
  auto& running = done(turn());
  done(send(msg::Retire{.room = room, .suspends = true}));
  CHECK_THAT(running.error().detail, Contains("the turn goes on"));
  CHECK(done(send(msg::CancelTurn{room, {}, {1}})).outcome() == "unavailable");
  CHECK(leftovers().empty());
  done(send(msg::Recover{room}));
  CHECK(agent().prompts() == Names{"hello"}); // The model had not replied, so nothing was kept.
}

TEST_CASE_METHOD(ResumingStory, "a suspension whose close fails still leaves its turn to go on",
                 "[J6]") {
  send(msg::FollowJournal{room});
  done(turn("first"));
  auto& suspended = send(msg::Retire{.room = room, .suspends = true});
  fail("close agent");
  CHECK(done(suspended).outcome() == "close_failed");
  turn("second");
  advance(5s);
  finish();
  finish();
  CHECK(agent().prompts() == Names{"first", "second"});
}

TEST_CASE_METHOD(Story, "a turn outlives its agent with no ledger too", "[J6]") {
  settings.agent = fake_agent();
  settings.agent->recovery = Recovery::resume;
  put();
  hold("agent: finish");
  auto& running = done(turn());
  agent().die();
  run();
  let_through("agent: finish");
  CHECK(done(running).value().status == TurnStatus::completed);
  CHECK(running.seen<event::TurnStarted>().size() == 1);
  CHECK(status().generation == Generation{2});
}

TEST_CASE_METHOD(ResumingStory, "three resumes without progress fail the turn", "[J6]") {
  auto& running = done(turn());
  for (int death = 1; death <= 6; ++death) {
    CHECK_FALSE(running.answered());
    if (death == 3)
      agent_calls("echo");
    agent().die();
    run();
  }
  CHECK_THAT(running.value().error->detail, Contains("resumed 3 times with no progress"));
  CHECK(each(EntryType::turn_resumed, "generation").size() == 5);
}

TEST_CASE_METHOD(ResumingStory, "a turn that was cancelled or retired never resumes", "[J6]") {
  hold("agent: abort");
  done(turn());
  const bool cancels = GENERATE(false, true);
  done(cancels ? send(msg::CancelTurn{room}) : retire());
  JournalStory next{*this};
  CHECK(next.each(EntryType::turn_ended, "status") == Names{"cancelled"});
  CHECK(next.asked("claim") == 0);
  agent().die();
  CHECK(each(EntryType::turn_resumed, "turn").empty());
}

TEST_CASE_METHOD(ResumingStory,
                 "a recovered turn waits for a busy workspace, but not for a broken resolver",
                 "[J6]") {
  done(turn());
  JournalStory next{*this};
  const bool busy = GENERATE(false, true);
  const auto* failing = busy ? "claim" : "resolve";
  next.hold(failing);
  for (int start = 0; start < (busy ? 10 : 3); ++start) {
    next.fail(failing);
    next.advance(5s);
  }
  next.let_through(failing);
  CHECK(next.types().back() == (busy ? "turn.resumed" : "turn.ended"));
}

TEST_CASE_METHOD(ResumingStory, "a recovered turn fails if its room no longer resumes", "[J6]") {
  done(turn());
  settings.agent->recovery = Recovery::fail;
  JournalStory next{*this};
  CHECK(next.each(EntryType::turn_ended, "status") == Names{"failed"});
}

TEST_CASE_METHOD(ResumingStory, "a result that the agent had not kept is given from the record",
                 "[J7]") {
  done(turn());
  agent_calls("echo", R"({"kept":true})");
  agent().keep_results();
  const auto result = agent_calls("echo", R"({"a":1,"b":"x"})");
  entries();

  JournalStory next{*this};
  next.hold("files: call *");
  CHECK(next.agent_calls("echo", R"({"b":"\u0078", "a":1})") == result);
  CHECK_THAT(next.agent().prompts().at(0),
             Contains(R"(files/echo {"a":1,"b":"x"}: it ran)") && !Contains("kept"));
  CHECK(next.files().calls().empty());
  next.agent_calls("echo", R"({"kept":true})");
  next.agent_calls("echo", R"({"a":2,"b":"x"})");
  CHECK(next.files().calls().size() == 2);
  CHECK(next.each(EntryType::tool_ended, "replayed") == Names{"", "", "true"});
}

TEST_CASE_METHOD(ResumingStory, "a call that may have run is sent again only if a person approves",
                 "[J7]") {
  hold("files: call *");
  done(turn());
  agent_calls("echo");
  agent_calls("look");
  agent().use("b", "bash");
  entries();

  JournalStory next{*this};
  CHECK_THAT(next.agent_calls("echo"),
             Catch::StartsWith("outcome_unknown") && Contains("may have run"));
  CHECK_THAT(next.agent().prompts().at(0), Contains("bash {}: its outcome is unknown"));
  next.agent().keep_results();
  next.agent().reply();
  CHECK(next.agent_calls("echo").empty());
  next.answer("Deny");
  CHECK(next.agent_calls("echo").empty());
  CHECK(next.files().calls().empty());
  next.answer("Approve");
  next.agent_calls("look");
  CHECK(next.files().calls().size() == 2);
}

TEST_CASE_METHOD(ResumingStory,
                 "an approval outlives its host, and its answer holds for that call only", "[J8]") {
  ask_about({"files/*"});
  turn();
  done(turn("behind it"));
  agent_calls("echo", R"({"n":1})");
  const auto before = questions().at(0);

  JournalStory next{*this};
  const auto after = next.questions().at(0);
  CHECK(after.question.id == before.question.id);
  CHECK(after.expires_at == before.expires_at);
  next.advance(9min);
  CHECK(next.asked("claim") == 0);
  CHECK(next.status().activity.kind == ActivityKind::waiting);
  const bool approves = GENERATE(false, true);
  next.answer(approves ? "Approve" : "Deny", "as I say");
  CHECK(next.agent_calls("echo", R"({"n":2})").empty());
  CHECK_THAT(next.agent_calls("echo", R"({"n":1})"), Contains("as I say"));
  CHECK(next.files().calls().size() == (approves ? 1 : 0));
  CHECK(next.agent_calls("echo", R"({"n":1})").empty());
  CHECK(next.questions().size() == 2);
}

TEST_CASE_METHOD(ResumingStory, "an approval keeps its deadline when its agent dies", "[J8]") {
  ask_about({"bash"});
  done(turn());
  agent().use("b", "bash");
  advance(6min);
  agent().die();
  advance(3min);
  CHECK(leftovers().empty());
  advance(std::chrono::minutes{1});
  CHECK(each(EntryType::question_closed, "outcome") == Names{"timed_out"});
  CHECK_THAT(agent().prompts().at(0), Contains("nobody answered before the deadline"));
}

TEST_CASE_METHOD(ResumingStory, "a retirement ends a turn that waits for an approval", "[J6][J8]") {
  ask_about({"bash"});
  done(turn());
  agent().use("b", "bash");
  entries();
  JournalStory next{*this};
  CHECK(next.done(next.retire()).outcome() == "ok");
  CHECK(next.each(EntryType::turn_ended, "status") == Names{"cancelled"});
  CHECK(next.questions().empty());
}

TEST_CASE_METHOD(ResumingStory, "the resumed agent is given the whole of an approved call, as text",
                 "[J8][N6]") {
  ask_about({"write"});
  done(turn());
  const std::string content(10'000, 'x');
  agent().use("w", "write", JsonObject{}.add("path", "@notes").add("content", content).take());
  run();
  agent().die();
  answer("Approve");
  CHECK_THAT(agent().prompts().at(0),
             Contains(R"({"path":"\u0040notes","content":")" + content + "\"}: approved"));
}

TEST_CASE_METHOD(ResumingStory, "a queued turn that crashes as it is told to leave goes on too",
                 "[J6][L4]") {
  done(turn());
  auto& queued = done(turn("second"));
  send(msg::Retire{.room = room, .suspends = true});
  expect<msg::TurnInterrupted>();
  crash("turn");
  pause("turn");
  run();
  resume("turn");
  CHECK_THAT(done(queued).error().detail, Contains("the turn goes on"));
}

TEST_CASE_METHOD(Story, "with no journal, a turn whose agent dies during a stop's drain fails",
                 "[J6][L13]") {
  settings.agent = fake_agent();
  settings.agent->recovery = Recovery::resume;
  put();
  hold("agent: finish");
  auto& running = done(turn());
  auto& stopped = send(msg::Shutdown{.drain = 1min});
  run();
  agent().die();
  CHECK(done(running).value().status == TurnStatus::failed);
  CHECK(done(stopped).outcome() == "ok");
  CHECK(asked("claim") == 1);
}
