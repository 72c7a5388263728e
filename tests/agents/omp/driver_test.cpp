#include "agents/omp/wire.hpp"

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

namespace {

ToolList two_host_tools() {
  const auto schema = Json::trusted(R"({"type":"object","maximum":18446744073709551616})");
  return std::make_shared<const std::vector<Tool>>(std::vector<Tool>{
      {.agent_name = "a", .label = "A", .description = "d", .input_schema = schema},
      {.agent_name = "b", .load_mode = LoadMode::essential, .input_schema = schema}});
}

std::string dialog_frame(std::string_view method, std::string_view more = "") {
  return fmt::format(
      R"({{"type":"extension_ui_request","id":"q","method":"{}","title":"May I"{}}})", method,
      more);
}

constexpr std::string_view dialog_refused =
    R"({"type":"extension_ui_response","id":"q","cancelled":true})";

} // namespace

TEST_CASE("the driver is up once OMP has agreed on version 2 and listed its tools", "[omp]") {
  OmpWire wire;
  wire.driver = PlanInputs{}.plan()->driver;
  const auto negotiation = wire.read(R"({"type":"ready"})");
  CHECK(written(negotiation)["protocolVersion"].integer() == 2);
  SECTION("agreed") {
    const auto up = wire.reply(wire.reply(negotiation), R"({"dumpTools":[{"name":"read"}]})");
    CHECK(only_step<step::Up>(up).builtin_tools == std::vector<std::string>{"read"});
  }
  SECTION("not understood") {
    const auto broken = wire.read(R"({"type":"response","command":"negotiate_protocol",)"
                                  R"("success":false,"error":"Unknown command"})");
    CHECK_THAT(only_step<step::Broken>(broken).error.detail, Contains("negotiate_protocol"));
  }
}

TEST_CASE("frames that the driver does not know change nothing", "[omp]") {
  const OmpWire wire;
  for (const auto* frame : {"{}", "[]", "7", R"({"type":"notice"})", R"({"type":"ready"})",
                            R"({"type":"response","id":"99","success":true})"})
    CHECK(wire.read(frame).empty());
  CHECK(wire.read(dialog_frame("setWidget")).empty());
}

TEST_CASE("the agent must accept exactly the tools that it was offered", "[C9][C8][T10]") {
  const OmpWire wire;
  const auto offer = wire.driver->offer(two_host_tools());
  const auto command = written(offer);
  CHECK(command["tools"].elements().at(0).text() ==
        R"({"name":"a","label":"A","description":"d","loadMode":"discoverable",)"
        R"("parameters":{"type":"object","maximum":18446744073709551616}})");
  CHECK(command["tools"].elements().at(1)["loadMode"].equals("essential"));

  const auto [names, fault] = GENERATE(table<std::string, std::string>({
      {R"(["b","a"])", ""},
      {R"(["a"])", R"("b" is missing)"},
      {R"(["a","b","c"])", R"("c" is extra)"},
      {R"(["a","b","a"])", R"("a" is there twice)"},
  }));
  const auto offered =
      only_step<step::Offered>(wire.reply(offer, R"({"toolNames":)" + names + "}"));
  REQUIRE(static_cast<bool>(offered.result) == fault.empty());
  if (!fault.empty())
    CHECK_THAT(offered.result.error().detail, Contains(fault));
}

TEST_CASE("what the agent says is masked before it goes into an error", "[P5]") {
  PlanInputs inputs;
  inputs.agent.api_key = "hush-hush";
  const OmpWire wire{inputs};
  const auto offered = wire.refuse(wire.driver->offer(two_host_tools()), "bad hush-hush");
  CHECK_THAT(only_step<step::Offered>(offered).result.error().detail, Catch::EndsWith("bad ***"));
  const auto ended = wire.refuse(wire.driver->prompt({"go"}), "bad hush-hush");
  CHECK_THAT(only_step<step::PromptEnded>(ended).error->detail, Catch::EndsWith("bad ***"));
}

TEST_CASE("a call's arguments keep their spelling and a cancel names its call", "[T10][T3]") {
  const OmpWire wire;
  const auto called = only_step<step::ToolCalled>(wire.read(
      R"({"type":"host_tool_call","id":"1","toolName":"a","arguments":{"z":1.50,"a":"\ud83d"}})"));
  CHECK(called.tool == "a");
  CHECK(called.arguments.text() == R"({"z":1.50,"a":"\ud83d"})");
  const auto cancel = wire.read(R"({"type":"host_tool_cancel","id":"2","targetId":"1"})");
  CHECK(only_step<step::ToolCancelled>(cancel).id == called.id);
  only_step<step::Broken>(wire.read(R"({"type":"host_tool_call","toolName":"a"})"));
}

TEST_CASE("a prompt is text even with a leading slash and carries its images", "[N6]") {
  const auto command = written(OmpWire{}.driver->prompt({"/share", {{"AA==", "image/png"}}}));
  CHECK(command["message"].equals(" /share"));
  CHECK(command["images"].text() == R"([{"type":"image","data":"AA==","mimeType":"image/png"}])");
}

TEST_CASE("a prompt can name a file to attach only if the agent could read it unasked", "[N6]") {
  const auto sent = [](const PlanInputs& inputs) {
    return written(OmpWire{inputs}.driver->prompt({"@a (@b) c@d"}))["message"].string();
  };
  PlanInputs inputs;
  CHECK(sent(inputs) == "@a (@b) c@d");
  SECTION("no read tool") {
    inputs.agent.builtin_tools.emplace();
  }
  SECTION("approval for all") {
    inputs.agent.approval = Approval::always;
  }
  CHECK(sent(inputs) == "\u2060@a (\u2060@b) c@d");
}

TEST_CASE("the conversation is read back also when it comes in chunks", "[L10]") {
  const OmpWire wire;
  REQUIRE(written(wire.driver->read_conversation())["id"].equals("3"));
  const auto chunk = [&](int index, std::string_view data) {
    return wire.read(fmt::format(R"({{"type":"rpc_chunk","chunkId":"c","index":{},"count":2,)"
                                 R"("byteLength":67,"data":"{}"}})",
                                 index, data));
  };
  CHECK(chunk(0, "eyJpZCI6IjMiLCJ0eXBlIjoicmVzcG9uc2UiLCJzdWNjZXNzIjp0cnVl").empty());
  const auto whole = chunk(1, "LCJkYXRhIjp7Im1lc3NhZ2VzIjpbMV19fQ==");
  CHECK(only_step<step::Conversation>(whole).messages->text() == "[1]");
}

TEST_CASE("activity names the newest tool in use and the real one behind a device", "[A1]") {
  const OmpWire wire;
  wire.begin();
  const auto after = [&](std::string_view frame) {
    return only_step<step::Doing>(wire.read(frame)).activity;
  };
  CHECK(after(R"({"type":"tool_execution_start","toolCallId":"1","toolName":"write",)"
              R"("args":{"path":"a.txt"}})") == Activity{ActivityKind::tool, "write"});
  CHECK(after(R"({"type":"tool_execution_start","toolCallId":"2","toolName":"write",)"
              R"("args":{"path":"xd://mcp__a_b"}})") == Activity{ActivityKind::tool, "mcp__a_b"});
  CHECK(after(R"({"type":"tool_execution_end","toolCallId":"2"})").tool == "write");
  const auto stopped = wire.reply(wire.driver->abort());
  CHECK(only_step<step::Doing>(stopped).activity == Activity{});
}

TEST_CASE("each kind of dialog gets the answer that OMP expects", "[N5]") {
  using Row = std::tuple<std::string, Answer, std::string>;
  const auto [method, answer, response] = GENERATE(values<Row>({
      Row{"select", "Approve", R"("value":"Approve")"},
      Row{"select", "Perhaps", R"("cancelled":true)"},
      Row{"confirm", "Yes", R"("confirmed":true)"},
      Row{"confirm", "No", R"("confirmed":false)"},
      Row{"input", "", R"("value":"")"},
      Row{"editor", "text", R"("value":"text")"},
      Row{"editor", std::nullopt, R"("cancelled":true)"},
  }));
  const OmpWire wire;
  wire.begin();
  const auto asked =
      wire.read(dialog_frame(method, method == "select" ? R"(,"options":["Approve"])" : ""));
  CHECK(only_step<step::Asked>(asked).title == "May I");
  CHECK(only_step<step::Doing>(asked).activity.kind == ActivityKind::waiting);
  const auto answered = wire.driver->answer("q", answer);
  CHECK(written(answered).text() ==
        R"({"type":"extension_ui_response","id":"q",)" + response + "}");
  CHECK(only_step<step::Doing>(answered).activity.kind == ActivityKind::thinking);
  CHECK(wire.driver->answer("q", answer).empty());
}

TEST_CASE("questions are refused before an abort and until it has finished", "[N5]") {
  const OmpWire wire;
  wire.begin();
  wire.read(dialog_frame("input"));
  const auto aborted = wire.driver->abort();
  const auto lines = steps_of<step::Write>(aborted);
  REQUIRE(lines.size() == 2);
  CHECK(lines[0].line == dialog_refused);
  CHECK(only_step<step::AskWithdrawn>(aborted).id == "q");

  const auto late = wire.read(dialog_frame("input"));
  CHECK(written(late).text() == dialog_refused);
  CHECK(steps_of<step::Asked>(late).empty());
  wire.reply({lines[1]});
  only_step<step::Asked>(wire.read(dialog_frame("input")));
  only_step<step::AskWithdrawn>(wire.read(dialog_frame("cancel", R"(,"targetId":"q")")));
}
