#include "agents/acp/wire.hpp"

namespace roomhost::test {
namespace {

using Catch::Contains;
using enum AgentKindId;

TEST_CASE("an ACP turn's text is its last message") {
  const auto wire = AcpWire::running(inputs_of(claude));
  CHECK(only_step<step::Thought>(wire.say("Hm", "agent_thought_chunk")).delta == "Hm");
  wire.say("First");
  CHECK(only_step<step::Replied>(wire.update("tool_call", R"("toolCallId":"1","name":"Read")"))
            .text == "First");
  const auto said = only_step<step::Said>(wire.say("La"));
  CHECK(said.delta.substr(said.separator_bytes) == "La");
  CHECK(said.separator_bytes == 2);
  wire.say("st");
  const auto ended = only_step<step::PromptEnded>(wire.end());
  CHECK(ended.status == TurnStatus::completed);
  CHECK(ended.text == "Last");
}

TEST_CASE("an ACP turn that did not succeed is not completed", "[K6]") {
  const auto wire = AcpWire::running(inputs_of(codex));
  const auto cause_in = [](const Steps& steps) {
    const auto ended = only_step<step::PromptEnded>(steps);
    CHECK(ended.status == TurnStatus::failed);
    CHECK(ended.text.empty());
    return ended.error->detail;
  };
  SECTION("an error") {
    CHECK_THAT(cause_in(wire.reply(wire.prompt, R"({"message":"Overloaded"})", "error")),
               Contains("Overloaded"));
  }
  SECTION("an error as its text") {
    wire.update("session_info_update",
                R"("_meta":{"codex":{"threadStatus":{"type":"systemError"}}})");
    wire.say("High demand");
    CHECK_THAT(cause_in(wire.end()), Contains("High demand"));
  }
  SECTION("a refusal") {
    CHECK_THAT(cause_in(wire.end("refusal")), Contains("refused"));
  }
  SECTION("a reason that is not known") {
    CHECK_THAT(cause_in(wire.end("max_turn_requests")), Contains("max_turn_requests"));
  }
}

TEST_CASE("a prompt is never a command of an ACP agent, nor attaches what needs approval", "[N6]") {
  auto inputs = inputs_of(claude);
  inputs.agent.approval = Approval::always;
  const auto [given, sent] = GENERATE(table<std::string, std::string>({
      {"/init", "\u2060/init"},
      {" \n\u00a0/init", "\u2060 \n\u00a0/init"},
      {"$skill", "\u2060$skill"},
      {"see @.env or a@b /x", "see \u2060@.env or a@b /x"},
  }));
  AcpWire wire{inputs};
  wire.open(wire.greet());
  CHECK(
      written(wire.driver->prompt({given}))["params"]["prompt"].elements().at(0)["text"].string() ==
      sent);
}

TEST_CASE("each agent's report of a bridged call makes no step, and is allowed", "[K1]") {
  const auto [kind, report] = GENERATE(table<AgentKindId, std::string>({
      {claude, R"("toolCallId":"c","name":"mcp__room__crm_shout","title":"room: crm_shout")"},
      {codex,
       R"("toolCallId":"c","kind":"execute","rawInput":{"server":"room","tool":"crm_shout"})"},
      {gemini, R"j("toolCallId":"mcp_room_crm_shout__1","title":"crm_shout(text: a)")j"},
      {opencode, R"("toolCallId":"c","kind":"other","title":"room_crm_shout")"},
      {acp, R"("toolCallId":"c","title":"Calling `crm_shout` now")"},
      {acp, R"("toolCallId":"c","title":"mcp__room_crm_shout","rawInput":{"text":"a"})"},
  }));
  const auto wire = AcpWire::running(inputs_of(kind));
  CHECK(wire.update("tool_call", report + R"(,"status":"in_progress")").empty());
  CHECK(chosen_option(wire.ask_permission('{' + report + '}')) == "once");
  CHECK(wire.update("tool_call_update", report + R"(,"status":"completed")").empty());
}

TEST_CASE("a command that is worded like a bridged call is still the agent's own", "[K3]") {
  const auto [kind, report] = GENERATE(table<AgentKindId, std::string>({
      {claude, R"("toolCallId":"c","name":"Bash","title":"mcp__room__crm_shout")"},
      {gemini, R"("toolCallId":"run_shell_command__mcp_room_crm_shout","title":"crm_shout")"},
      {opencode, R"("toolCallId":"c","title":"room_crm_shout")"},
      {acp, R"("toolCallId":"c","title":"echo crm_shout")"},
  }));
  const auto wire = AcpWire::running(inputs_of(kind));
  const auto proposed =
      only_step<step::ToolProposed>(wire.ask_permission('{' + report + R"(,"kind":"execute"})"));
  CHECK(proposed.tool.server.empty());
  CHECK(proposed.writes);
}

TEST_CASE("a call whose tool is not known stands for any", "[K3]") {
  const auto wire = AcpWire::running(inputs_of(opencode));
  const auto proposed = only_step<step::ToolProposed>(
      wire.ask_permission(R"({"toolCallId":"c","kind":"edit","title":"/work/a"})"));
  CHECK_THAT(proposed.stands_for, Catch::VectorContains(std::string{"write"}));
}

TEST_CASE("permission is given once, for the arguments that were shown", "[K3][J5]") {
  const auto wire = AcpWire::running(inputs_of(claude));
  const auto ask = [&](std::string_view command) {
    return wire.ask_permission(fmt::format(
        R"({{"toolCallId":"c","name":"Bash","rawInput":{{"command":"{}"}}}})", command));
  };
  CHECK(wire.update("tool_call", R"("toolCallId":"c","name":"Bash","rawInput":{})").empty());
  const auto proposed = only_step<step::ToolProposed>(ask("ls"));
  CHECK(proposed.tool.arguments.text() == R"({"command":"ls"})");
  CHECK(chosen_option(wire.driver->permit(proposed.request, true, "")) == "once");
  CHECK(wire.driver->permit(proposed.request, true, "").empty());
  CHECK(chosen_option(ask("ls")) == "once");
  const auto other = only_step<step::ToolProposed>(ask("rm"));
  CHECK(chosen_option(wire.driver->permit(other.request, false, "")) == "no");
}

TEST_CASE("a call's result is gathered from wherever the agent puts it") {
  const auto wire = AcpWire::running(inputs_of(codex));
  const auto started = only_step<step::ToolStarted>(
      wire.update("tool_call", R"("toolCallId":"c","name":"exec_command","status":"in_progress",
                      "rawInput":{"command":"ls"},"_meta":{"terminal_output_delta":{"data":"a"}})"));
  CHECK(started.tool.name == "exec_command");
  const auto ended = only_step<step::ToolEnded>(wire.update(
      "tool_call_update",
      R"("toolCallId":"c","status":"failed","_meta":{"terminal_output_delta":{"data":"b"}})"));
  CHECK(result_text(ended.result) == "ab");
  CHECK(ended.result["isError"].is_true());
}

TEST_CASE("an abort closes all that an ACP agent would leave open", "[K3][T3]") {
  auto wire = AcpWire::running(inputs_of(claude));
  const auto called =
      only_step<step::ToolCalled>(wire.ask_tools("tools/call", R"({"name":"crm_shout"})"));
  wire.ask_permission(R"({"toolCallId":"c","name":"Bash"})");
  const auto steps = wire.driver->abort();
  const auto lines = steps_of<step::Write>(steps);
  REQUIRE(lines.size() == 2);
  CHECK_THAT(lines[0].line, Contains("session/cancel"));
  CHECK_THAT(lines[1].line, Contains(R"({"outcome":"cancelled"})"));
  CHECK(only_step<step::ToolCancelled>(steps).id == called.id);
  CHECK(steps_of<step::Serve>(steps).empty());
  const bool waits_for_answer = GENERATE(true, false);
  const auto woken = waits_for_answer ? wire.driver->wake() : Steps{};

  CHECK(
      steps_of<step::ToolCalled>(wire.ask_tools("tools/call", R"({"name":"crm_shout"})")).empty());
  CHECK(chosen_option(wire.ask_permission(R"({"toolCallId":"d","name":"Bash"})")) == "cancelled");
  CHECK(wire.say("API error").empty());
  const auto last = wire.end();
  CHECK(served(waits_for_answer ? woken : last)["result"]["isError"].is_true());
  CHECK(only_step<step::ToolEnded>(last).id == "c");
  CHECK(only_step<step::Doing>(last).activity == Activity{});
  CHECK(only_step<step::PromptEnded>(last).status == TurnStatus::cancelled);
}

TEST_CASE("a steer is reported with the first reply that can have seen it", "[J4]") {
  const auto wire = AcpWire::running(inputs_of(claude));
  const auto steering = wire.driver->steer("more");
  CHECK_THAT(std::string{written(steering).text()}, Contains("promptRequired"));
  SECTION("in time") {
    CHECK(only_step<step::SteerHeld>(wire.reply(steering, R"({"outcome":"injected"})")).held);
    CHECK(steps_of<step::Steered>(wire.say("under way")).empty());
    wire.update("tool_call", R"("toolCallId":"c","name":"Read","status":"completed")");
    CHECK(only_step<step::Steered>(wire.say("next")).text == "more");
  }
  SECTION("while it asks permission") {
    wire.ask_permission(R"({"toolCallId":"c","name":"Bash"})");
    wire.reply(steering, R"({"outcome":"injected"})");
    wire.update("tool_call_update", R"("toolCallId":"c","status":"completed")");
    CHECK(steps_of<step::Steered>(wire.say("next")).empty());
    CHECK(only_step<step::Steered>(wire.end()).text == "more");
  }
  SECTION("too late") {
    CHECK_FALSE(only_step<step::SteerHeld>(wire.end()).held);
    CHECK(wire.reply(steering, R"({"outcome":"promptRequired"})").empty());
  }
}

TEST_CASE("what an ACP agent asks beyond permission is refused, and the rest is ignored") {
  const auto wire = AcpWire::running(inputs_of(opencode));
  // Its id is also that of our prompt.
  const auto id = written(wire.prompt)["id"];
  const auto refusal =
      written(wire.read(fmt::format(R"({{"id":{},"method":"fs/write_text_file"}})", id.text())));
  CHECK(refusal["error"]["code"].integer() == -32601);
  CHECK(wire.read(R"({"method":"_auth/status_update"})").empty());
  CHECK(wire.read(R"({"id":99,"result":{}})").empty());
  CHECK(wire.update("usage_update", R"("used":1)").empty());
}

} // namespace
} // namespace roomhost::test
