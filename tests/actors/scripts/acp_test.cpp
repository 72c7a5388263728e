#include "provider_story.hpp"

namespace roomhost::test {
namespace {

struct AcpStory : ProviderStory {
  explicit AcpStory(Recovery recovery = Recovery::fail) : ProviderStory{recovery} {
    settings.agent = fake_acp_agent();
    settings.agent->recovery = recovery;
    put();
  }

  FakeAcpAgent& acp() { return world().acp_agent(); }

  Replies<TurnOutcome>& prompted() {
    auto& begun = begin_turn();
    advance(1s);
    return begun;
  }

  void whole_turn() {
    const auto& begun = prompted();
    finish();
    REQUIRE(begun.value().status == TurnStatus::completed);
  }
};

TEST_CASE_METHOD(AcpStory, "an ACP agent is prompted only once it has listed its tools", "[K2]") {
  hold("agent: list tools");
  begin_turn();
  CHECK(acp().prompts().empty());
  SECTION("it does") {
    release("agent: list tools");
    advance(1s);
    CHECK(acp().tools() == Names{"files_echo", "files_look"});
    CHECK(acp().prompts() == Names{"hello"});
  }
  SECTION("it never does") {
    advance(settings.limits.start_timeout);
    CHECK_THAT(status().last_error->detail, Contains("did not accept its tools in time"));
    CHECK(leftovers().empty());
  }
}

TEST_CASE_METHOD(AcpStory, "a call shows progress while it waits for approval and for its server",
                 "[K2][K3]") {
  ask_about({"files/echo"});
  hold("files: call *");
  prompted();
  acp().call("c", "files_echo");
  advance(45s);
  CHECK(files().calls().empty());
  answer("Approve");
  advance(46s);
  CHECK(acp().updates().size() == 9);
  release("files: call *");
  advance(1min);
  CHECK(acp().updates().size() == 9);
  CHECK(acp().results().size() == 1);
  CHECK(each(EntryType::tool_ended, "outcome") == Names{"ok"});
}

TEST_CASE_METHOD(AcpStory, "the endpoint goes with its generation, and a late result nowhere",
                 "[K1][T5]") {
  settings.sandbox = SandboxSpec{.network = false};
  put();
  hold("files: call *");
  prompted();
  CHECK(acp().launch_context.forwards.back().port == sandbox_tools_port);
  acp().call("c", "files_echo");
  run();
  CHECK(done(retire()).outcome() == "ok");
  release("files: call *");
  CHECK(leftovers().empty());
  for (const auto& [id, result] : acp().results())
    CHECK_THAT(result_text(result), Contains("cancelled"));
  CHECK(acp().stray_messages() == 0);
}

TEST_CASE_METHOD(AcpStory, "the relay's word decides whether an ACP agent's model failed", "[K6]") {
  const auto& begun = prompted();
  using Ended = model_request::Ended;
  const auto request_ends = [&](const char* detail) {
    const auto id = relay().ask();
    run();
    relay().report(Ended{id, {}, Ended::Trouble::none, detail});
  };
  hold("provider: reply");
  request_ends("answered HTTP 400");
  const bool recovers = GENERATE(false, true);
  if (recovers) {
    request_ends("");
    relay().report(model_request::Refused{{Errc::forbidden, "a model for titles"}});
  }
  acp().say("words");
  finish();
  CHECK(failure_of(begun) == (recovers ? "none" : "agent_failed"));
  CHECK(begun.value().text == (recovers ? "words" : ""));
  CHECK(each(EntryType::message, "text") == (recovers ? Names{"words"} : Names{}));
}

TEST_CASE_METHOD(AcpStory, "a conversation is kept from its first prompt, until a reset", "[K4]") {
  start();
  advance(1s);
  done(retire());
  whole_turn();
  CHECK(acp().session() == "session-2");
  done(retire());
  whole_turn();
  CHECK(acp().session() == "session-2");
  done(send(msg::Retire{room, {}, RetireMode::now, true}));
  whole_turn();
  CHECK(acp().session() == "session-4");
}

TEST_CASE_METHOD(AcpStory, "a turn fails if its conversation cannot be recorded", "[K4]") {
  hold("save conversations");
  const auto& begun = prompted();
  fail("save conversations");
  run();
  CHECK(failure_of(begun) == "storage_failed");
}

TEST_CASE("an agent that has not saved the prompt of a turn that resumes gets it again",
          "[K4][J6]") {
  AcpStory story{Recovery::resume};
  story.prompted();
  story.acp().call("c", "files_echo");
  story.run();
  story.hold("agent: open session");
  story.acp().die();
  story.advance(5s);
  const bool lost = GENERATE(false, true);
  if (!lost)
    story.acp().replay_prompt("hello");
  story.release("agent: open session");
  story.advance(1s);
  CHECK(story.acp().prompts().at(0).starts_with(lost ? "hello\n\n[Resumed]" : "[Resumed]"));
  story.acp().call("c", "files_echo");
  story.run();
  CHECK(story.files().calls().empty());
  CHECK(story.each(EntryType::tool_ended, "replayed") == Names{"", "true"});
}

TEST_CASE_METHOD(AcpStory, "a room's status has its agent's own word once that is up") {
  settings.agent->kind = AgentKindId::acp;
  put();
  CHECK(status().agent->kind == "acp");
  CHECK(status().agent->capabilities == AgentCapabilities{});
  prompted();
  CHECK(status().agent->capabilities ==
        AgentCapabilities{.steering = true, .images = true, .resume = true});
}

} // namespace
} // namespace roomhost::test
