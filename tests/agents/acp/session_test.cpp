#include "agents/acp/wire.hpp"

#include <roomhost/messages/names.hpp>

namespace roomhost::test {
namespace {

using Catch::Contains;
using enum AgentKindId;

TEST_CASE("an ACP session waits for the tools, and the first turn for their listing", "[K2]") {
  AcpWire wire{inputs_of(codex)};
  const auto opening = wire.greet();
  CHECK(written(opening)["params"]["mcpServers"].text() ==
        R"([{"type":"http","name":"room","url":"http://tools/mcp",)"
        R"("headers":[{"name":"Authorization","value":"Bearer token"}]}])");
  CHECK(steps_of<step::Offered>(wire.reply(opening, R"({"sessionId":"s"})")).empty());
  CHECK(only_step<step::Offered>(wire.ask_tools("tools/list")).result);
}

TEST_CASE("an unknown agent that lists no tools is waited for only a while", "[K2]") {
  AcpWire wire{inputs_of(acp)};
  const auto opening = wire.greet({}, R"({"protocolVersion":1})");
  CHECK(written(opening)["params"]["mcpServers"].elements().at(0)["args"].text() ==
        R"(["tools","http://tools/mcp"])");
  CHECK(only_step<step::Sleep>(wire.reply(opening, R"({"sessionId":"s"})")).time == Millis{5000});
  CHECK(only_step<step::Offered>(wire.driver->wake()).result);
}

TEST_CASE("an ACP agent that cannot start says why, with no secret", "[P5]") {
  AcpWire wire{inputs_of(claude)};
  SECTION("another version") {
    const auto steps = wire.reply(wire.driver->start({}, {}), R"({"protocolVersion":2})");
    CHECK_THAT(only_step<step::Broken>(steps).error.detail, Contains("version 1"));
  }
  SECTION("a refusal") {
    const auto steps = wire.reply(
        wire.greet(), R"({"message":"Internal error","data":{"details":"bad token stand-in"}})",
        "error");
    CHECK(only_step<step::Broken>(steps).error.detail ==
          "the agent refused session/new: Internal error: bad *** ***");
  }
  SECTION("no id") {
    CHECK_THAT(only_step<step::Broken>(wire.reply(wire.greet(), "{}")).error.detail,
               Contains("no usable id"));
  }
}

TEST_CASE("a replay is in the conversation, and in no turn", "[K4]") {
  AcpWire wire{inputs_of(gemini)};
  const auto loading = wire.greet({"s", name_digest("")});
  CHECK(written(loading)["method"].equals("session/load"));
  for (const auto& steps :
       {wire.say("<session_context>", "user_message_chunk"), wire.say("Hi", "user_message_chunk"),
        wire.say("Hm", "agent_thought_chunk"), wire.say("Hel"), wire.say("lo"),
        wire.update("tool_call", R"("toolCallId":"glob__1","status":"failed","title":"Find")")})
    CHECK(steps.empty());
  wire.open(loading);
  CHECK(wire.driver->remembers({"Hi\n"}));
  CHECK_FALSE(wire.driver->remembers({"Lost in a crash"}));
  CHECK(only_step<step::Conversation>(wire.driver->read_conversation()).messages->text() ==
        R"([{"role":"user","content":[{"type":"text","text":"Hi"}]},)"
        R"({"role":"assistant","content":[{"type":"thinking","thinking":"Hm"},)"
        R"({"type":"text","text":"Hello"},)"
        R"({"type":"toolCall","id":"glob__1","name":"glob","arguments":{}}]},)"
        R"({"role":"toolResult","toolCallId":"glob__1","toolName":"glob","content":[],)"
        R"("isError":true}])");
}

TEST_CASE("a conversation that cannot be reopened is followed by a new one, and a notice", "[K4]") {
  AcpWire wire{inputs_of(claude)};
  const auto loading = wire.greet({"s"});
  wire.say("half a replay");
  const auto anew = wire.reply(loading, R"({"code":-32002,"message":"Not found"})", "error");
  CHECK(written(anew)["method"].equals("session/new"));
  wire.open(anew);
  CHECK(only_step<step::Conversation>(wire.driver->read_conversation()).messages->text() == "[]");
  const auto noted = only_step<step::Noted>(wire.driver->prompt({"hello"}));
  CHECK(noted.code == "conversation_lost");
  CHECK_THAT(noted.detail, Contains("Not found"));
}

TEST_CASE("instructions go into a prompt only where the system prompt cannot have them") {
  auto inputs = inputs_of(acp);
  inputs.agent.instructions = "Be brief.";
  const auto first_prompt = [&](const AgentSession& session, std::string_view greeting) {
    AcpWire wire{inputs};
    wire.open(wire.greet(session, greeting));
    return std::string{written(wire.driver->prompt({"hello"}))["params"]["prompt"].text()};
  };
  CHECK_THAT(first_prompt({}, AcpWire::usual_greeting), !Contains("Be brief."));
  CHECK_THAT(first_prompt({}, R"({"protocolVersion":1})"), Contains("Be brief."));
  CHECK_THAT(first_prompt({"s", name_digest("Be brief.")}, AcpWire::usual_greeting),
             !Contains("Be brief."));
  CHECK_THAT(first_prompt({"s", name_digest("Be long.")}, AcpWire::usual_greeting),
             Contains("In place of") && Contains("Be brief."));
}

TEST_CASE("Codex's report of a server decides a native start", "[N3]") {
  auto inputs = inputs_of(codex);
  inputs.agent.delivery = Delivery::native;
  inputs.servers = {{.name = "My CRM", .link = StdioServer{"crm"}},
                    {.name = "spare", .link = StdioServer{"spare"}, .required = false}};
  AcpWire wire{inputs};
  const auto opening = wire.reply(wire.driver->start({}, {}), AcpWire::usual_greeting);
  const auto failure_of = [&](std::string_view server) {
    return wire.update("tool_call",
                       fmt::format(R"("toolCallId":"mcp_startup.{}.1","status":"failed")", server));
  };
  CHECK(failure_of("spare").empty());
  SECTION("an optional one") {
    only_step<step::Up>(wire.reply(opening, R"({"sessionId":"s"})"));
    CHECK(only_step<step::Polled>(wire.driver->poll()).tools ==
          std::map<std::string, std::size_t>{{"My CRM", 1}, {"spare", 0}});
  }
  SECTION("a required one") {
    const auto error = only_step<step::Broken>(failure_of("my_crm")).error;
    CHECK(error.code == Errc::server_failed);
    CHECK_THAT(error.detail, Contains("My CRM"));
  }
}

TEST_CASE("any agent gets the relay and its model by placeholders", "[N4][S1]") {
  auto inputs = inputs_of(acp);
  inputs.agent.env = {{"A", "{relayUrl}/x {relayKey} {model}"}, {"HOME", "/root"}};
  const auto env = inputs.plan()->process.env;
  CHECK(env.at("A") == "http://relay/x stand-in m");
  CHECK(env.at("HOME") == "/state/rooms/r/acp");
}

TEST_CASE("the default command is the kind's own program") {
  auto inputs = inputs_of(codex);
  inputs.agent.prefers_install = GENERATE(true, false);
  CHECK(inputs.plan()->process.argv == std::vector<std::string>{"codex-acp"});
}

TEST_CASE("a model's name stays text in an agent's config") {
  auto inputs = inputs_of(GENERATE(codex, opencode));
  inputs.agent.model = R"(m"{file:/etc/passwd}\)";
  const auto config = inputs.plan()->overlay.files.at(0).content;
  if (inputs.agent.kind == codex) {
    CHECK_THAT(config, Contains(R"(model = "m\"{file:/etc/passwd}\\")"));
  } else {
    CHECK_THAT(config, !Contains("{file:"));
    CHECK((*Json::parse(config))["model"].equals("room/" + inputs.agent.model));
  }
}

} // namespace
} // namespace roomhost::test
