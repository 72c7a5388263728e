#include "journal_story.hpp"

#include <roomhost/messages/overloaded.hpp>
#include <roomhost/testkit.hpp>

#include <boost/asio/use_future.hpp>

using namespace roomhost;
using namespace roomhost::test;

namespace {

Names shown(const Replies<void>& follow) {
  Names items;
  for (const auto& item : follow.items)
    items.push_back(std::visit(
        Overloaded{
            [](const JournalEntry& entry) { return std::to_string(entry.seq.value); },
            [](const TextDelta& delta) {
              return std::string{name_of(delta.kind)} + ": " + delta.text;
            },
            [](const Synced&) { return std::string{"synced"}; },
            [](const Pruned& pruned) { return "from " + std::to_string(pruned.first.value); }},
        item));
  return items;
}

} // namespace

TEST_CASE_METHOD(JournalStory, "nobody sees an entry, or what follows it, before it is stored",
                 "[J1]") {
  auto& follow = send(msg::FollowJournal{room});
  hold("append");
  auto& running = done(turn());
  CHECK(shown(follow) == Names{"synced"});
  CHECK(running.acceptances.empty());
  release("append");
  run();
  CHECK(agent().prompts().empty());
  release("append");
  run();
  agent().say("one");
  agent().reply();
  agent().say("two");
  advance(1s);
  CHECK(shown(follow) == Names{"synced", "1", "2", "message: one"});
  release("append");
  CHECK(shown(done(follow)) == Names{"synced", "1", "2", "message: one", "3", "4", "message: two"});
}

TEST_CASE_METHOD(JournalStory, "a follower that joins in mid-message gets the text so far",
                 "[J1]") {
  done(turn());
  agent().think("hm");
  agent().say("so ");
  agent().say("far");
  run();
  auto& follow = done(send(msg::FollowJournal{.room = room, .after = {1}}));
  agent().say(" and on");
  finish();
  CHECK(shown(follow) == Names{"2", "synced", "thinking: hm", "message: so far", "message:  and on",
                               "3", "4", "5", "6"});
  CHECK(each(EntryType::message, "text") == Names{"so far and on"});
}

TEST_CASE_METHOD(JournalStory, "the text so far outlasts the end of a queued turn", "[J1]") {
  done(turn());
  agent().say("so far");
  done(turn());
  done(send(msg::CancelTurn{.room = room, .turn = {2}}));
  auto& follow = done(send(msg::FollowJournal{.room = room, .after = {4}}));
  CHECK(shown(follow) == Names{"synced", "message: so far"});
}

TEST_CASE_METHOD(JournalStory, "a slow follower slows no turn and misses no entry", "[J1]") {
  auto& slow = add_client();
  slow.slow_observer = true;
  auto& follow = slow.send(msg::FollowJournal{room});
  done(turn());
  for (int i = 0; i < 10; ++i) {
    agent().say(std::string(250 * kib, 'x'));
    agent().reply();
    advance(1s);
  }
  agent().say("last");
  CHECK(entries().size() == 22);
  CHECK(shown(follow) == Names{"synced"});
  slow.catch_up();
  const auto got = shown(done(follow));
  CHECK(asked("read journal") == 1);
  REQUIRE(got.size() == 24);
  CHECK(got[22] == "22");
  CHECK(got[23] == "message: last");
}

TEST_CASE_METHOD(Story, "with no ledger a follower gets what happens, and seq outlasts a rest",
                 "[J1]") {
  with_agent();
  done(turn());
  done(retire());
  advance(10min);
  CHECK(room_actors() == 0);
  auto& follow = done(send(msg::FollowJournal{room}));
  done(turn());
  CHECK(shown(follow) == Names{"from 5", "synced", "5", "6", "7", "8"});
}

TEST_CASE_METHOD(JournalStory, "direct calls do not touch the journal", "[J1]") {
  CHECK(done(call()).outcome() == "ok");
  CHECK(asked("*journal") + asked("append") == 0);
}

TEST_CASE_METHOD(ResumingStory, "a tool call of the agent takes two writes", "[J3]") {
  done(turn());
  const auto before = asked("append");
  agent().say("first");
  agent().reply();
  agent_calls("echo");
  agent().keep_results();
  advance(1min);
  CHECK(asked("append") == before + 2);
}

TEST_CASE_METHOD(JournalStory, "the next host closes all that a killed one left open", "[J2]") {
  ask_about({"bash"});
  done(turn());
  hold("append");
  turn("never journalled");
  run();
  let_through("append");
  hold("files: call *");
  agent().reply();
  agent_calls("echo");
  agent().use("b", "bash");
  entries();
  hold("append");
  done(turn("only numbered"));

  JournalStory next{*this};
  CHECK(next.each(EntryType::tool_ended, "outcome") == Names{"unknown", "cancelled"});
  CHECK(next.each(EntryType::question_closed, "outcome") == Names{"cancelled"});
  CHECK(next.each(EntryType::turn_queued, "turn") == Names{"1", "2", "3"});
  CHECK(next.each(EntryType::turn_ended, "status") == Names{"failed", "failed", "failed"});
  CHECK(next.ledger.rooms().at(room).turns[0].outcome["usage"]["input"].integer() == 10);
  CHECK(next.asked("claim") == 0);
}

TEST_CASE_METHOD(JournalStory, "a crash of any actor leaves nothing open", "[J2][L12]") {
  const std::string kind = GENERATE("room", "turn", "agent", "journal");
  CAPTURE(kind);
  hold("files: call *");
  auto& running = done(turn());
  agent_calls("echo");
  crash(kind);
  advance(10s);
  CHECK(running.value().status == TurnStatus::failed);
  CHECK(each(EntryType::tool_ended, "id") == Names{"1.1"});
  CHECK(each(EntryType::turn_ended, "status") == Names{"failed"});
  CHECK(ledger.rooms().at(room).open.empty());
}

TEST_CASE_METHOD(JournalStory, "a long value is cut between characters, and a question is not",
                 "[J3]") {
  settings.limits.journal_value_bytes = 64;
  ask_about({"*"});
  std::string long_text = "x";
  for (int i = 0; i < 50; ++i)
    long_text += "é";
  done(turn(long_text));
  const auto arguments = JsonObject{}.add("a", long_text).take();
  agent_calls("echo", arguments);
  CHECK(each(EntryType::turn_queued, "prompt") == Names{long_text.substr(0, 63)});
  CHECK(each(EntryType::turn_queued, "cut") == Names{R"({"prompt":101})"});
  CHECK(each(EntryType::tool_started, "cut") == Names{R"({"arguments":109})"});
  CHECK_THAT(each(EntryType::question_opened, "tool").at(0), Contains(arguments));
}

TEST_CASE_METHOD(JournalStory, "with tool names off no entry shows a tool, old or new",
                 "[J3][A2]") {
  done(turn());
  agent_calls("echo");
  settings.tool_names_in_activity = false;
  put();
  agent_calls("look");
  CHECK(each(EntryType::tool_started, "name") == Names{"echo", ""});
  for (const auto& item : done(send(msg::FollowJournal{room})).items)
    if (const auto* entry = std::get_if<JournalEntry>(&item))
      for (const auto* key : {"name", "server", "arguments", "result"})
        CHECK_FALSE(entry->json[key].present());
}

TEST_CASE_METHOD(JournalStory, "a reset erases the entries, and seq goes on", "[J3]") {
  auto& follow = send(msg::FollowJournal{room});
  done(turn());
  CHECK(done(send(msg::Retire{room, {}, RetireMode::now, true})).outcome() == "ok");
  CHECK(entries().empty());
  CHECK(shown(follow).back() == "from 5");
  done(turn());
  CHECK(entries().front().seq == Seq{5});
}

TEST_CASE_METHOD(JournalStory, "a write that fails once only delays the call", "[J3]") {
  done(turn());
  hold("append");
  CHECK(agent_calls("echo").empty());
  fail("append");
  let_through("append");
  advance(1s);
  CHECK(files().calls().size() == 1);
}

TEST_CASE_METHOD(JournalStory,
                 "after five seconds of failed writes the turn fails, and its end is stored later",
                 "[J3]") {
  auto& running = done(turn());
  hold("append");
  agent_calls("echo");
  const auto start = stage().now();
  for (; !running.answered(); advance(10ms))
    if (const auto write = actions().find("append"))
      actions().fail(*write);
  CHECK(stage().now() - start >= 5s);
  CHECK(stage().now() - start < 7s);
  CHECK(running.value().error->code == Errc::storage_failed);
  CHECK(files().calls().empty());
  done(retire());
  let_through("append");
  advance(2s);
  CHECK(each(EntryType::turn_ended, "status") == Names{"failed"});
  CHECK(each(EntryType::tool_ended, "outcome").size() == 1);
}

TEST_CASE_METHOD(JournalStory, "a steer is recorded when the model gets it, and only then",
                 "[J4]") {
  const auto steer = [&](std::uint64_t turn, std::string text) {
    return done(send(msg::Steer{room, {}, {turn}, std::move(text)})).outcome();
  };
  turn();
  done(turn());
  hold("agent: read steer");
  CHECK(steer(2, "queued") == "not_running");
  CHECK(steer(1, "got") == "ok");
  CHECK(each(EntryType::turn_steered, "prompt").empty());
  release("agent: read steer");
  CHECK(steer(1, "lost") == "ok");
  finish();
  release("agent: read steer");
  CHECK(steer(1, "late") == "not_running");
  CHECK(each(EntryType::turn_steered, "prompt") == Names{"got"});
  CHECK(each(EntryType::notice, "code") == Names{"steer_dropped"});
}

TEST_CASE_METHOD(JournalStory, "a call runs as it was shown, once its approval is stored", "[J5]") {
  ask_about({"files/*"}, {"files/look"});
  done(turn());
  CHECK_FALSE(agent_calls("look").empty());
  CHECK(agent_calls("echo", R"({"n":1})").empty());
  CHECK(agent_calls("echo", R"({"n":2})").empty());
  const auto second = questions().at(1).question;
  hold("append");
  auto& answered = done(send(msg::AnswerQuestion{room, {}, second.id, "Approve", "be quick"}));
  CHECK(files().calls().size() == 1);
  CHECK_FALSE(answered.answered());
  let_through("append");
  CHECK(done(answered).outcome() == "ok");
  REQUIRE(files().calls().size() == 2);
  CHECK(files().calls()[1].arguments.text() == second.tool->arguments.text());
  CHECK_THAT(heard(), Contains("be quick"));
  CHECK(questions().at(0).question.tool->arguments.text() == R"({"n":1})");
}

TEST_CASE_METHOD(JournalStory, "the model is told who or what refused", "[J5]") {
  ask_about({"bash"});
  done(turn());
  const auto refusal = [&](const std::function<void()>& refuse) {
    agent().use(std::to_string(++calls), "eval");
    run();
    refuse();
    run();
    CHECK(agent().permits().back().body["allowed"].is_false());
    return agent().permits().back().body["remark"].string();
  };
  CHECK(refusal([&] { answer("Deny", "not now"); }) ==
        "Tool call denied by user: eval\nTheir reason: not now");
  CHECK_THAT(refusal([&] { advance(10min); }), Contains("deadline") && !Contains("user"));
  CHECK_THAT(refusal([&] { send(msg::Shutdown{}); }),
             Contains("shutting down") && !Contains("user"));
  CHECK(each(EntryType::question_closed, "outcome") == Names{"answered", "timed_out", "cancelled"});
  CHECK(each(EntryType::tool_ended, "outcome") == Names{"denied", "denied", "denied"});
}

TEST_CASE_METHOD(ScriptedHost, "a program follows, steers, approves and suspends", "[J1][J4][J8]") {
  world().use_journal();
  const RoomId room{"r"};
  RoomSettings settings{.agent = fake_agent()};
  settings.agent->approval = Approval::writes;
  settings.agent->recovery = Recovery::resume;
  REQUIRE(host().put(room, "/work/r", settings));
  const auto result_of = [&](auto&& future) {
    advance(1s);
    REQUIRE(future.wait_for(0s) == std::future_status::ready);
    return future.get();
  };
  const auto later = boost::asio::use_future;
  std::string journal;
  const auto sink = [&](const std::vector<JournalItem>& items, const std::function<void()>& more) {
    for (const auto& item : items)
      if (const auto* entry = std::get_if<JournalEntry>(&item))
        journal += entry->json.text();
    more();
  };
  auto following = host().follow({room, {}, sink}, later);
  hold("agent: finish");
  auto turn =
      host().turn(room, {.prompt = {"hello"}, .metadata = Json::trusted(R"({"a":1})")}, later);
  run();
  CHECK(result_of(host().steer(room, {}, "left", later)));
  world().agent().use("b", "bash");
  run();
  CHECK(result_of(host().suspend(room, later)));
  CHECK(result_of(turn).error().code == Errc::unavailable);
  CHECK(result_of(following));
  CHECK_THAT(journal, Contains(R"("metadata":{"a":1})") && Contains(R"("prompt":"left")"));

  CHECK(result_of(host().recover(room, later)));
  const auto open = result_of(host().questions(room, later));
  CHECK(result_of(host().answer(room, open->at(0).question.id, "Deny", "too risky", later)));
  CHECK_THAT(world().agent().prompts().at(0), Contains("too risky"));
}
