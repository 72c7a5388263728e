#include "agents/omp/wire.hpp"

#include <roomhost/agents/bridge/result.hpp>
#include <roomhost/messages/json/writer.hpp>

using namespace roomhost;
using namespace roomhost::test;

namespace {

std::string shaped_for_agent(std::string result, const Limits& limits = {}) {
  return std::string{agent_result(*Json::parse(std::move(result)), limits).text()};
}

std::string first_block_text(JsonView result) {
  return result["content"].elements().at(0)["text"].string();
}

Json mcp_text_result(const std::string& text) {
  const auto block = JsonObject{}.add("type", "text").add("text", text);
  return JsonObject{}.add("content", JsonArray{}.add(block)).json();
}

} // namespace

TEST_CASE("content and isError reach the agent and structured content becomes details",
          "[T7][T10]") {
  const std::string content = R"([{"type":"text","text":"cut \ud83d"},)"
                              R"({"type":"image","data":"AA==","mimeType":"image/png"}])";
  const std::string values = R"({"z":123456789012345678901234567890,"a":0.10000000000000000001})";
  CHECK(shaped_for_agent(R"({"isError":true,"structuredContent":)" + values + R"(,"content":)" +
                         content + "}") ==
        R"({"content":)" + content + R"(,"details":)" + values + R"(,"isError":true})");
  CHECK(shaped_for_agent(R"({"content":[],"isError":false})") == R"({"content":[]})");
}

TEST_CASE("a result with only structured content gains it as text up to a limit", "[T7]") {
  CHECK(shaped_for_agent(R"({"content":[],"structuredContent":{"a":1}})") ==
        R"({"content":[{"type":"text","text":"{\"a\":1}"}],"details":{"a":1}})");
  CHECK(shaped_for_agent(R"({"structuredContent":{"é":1}})", {.structured_text_bytes = 3}) ==
        R"({"content":[{"type":"text","text":"{\""}],"details":{"é":1}})");
}

TEST_CASE("an old-style toolResult becomes details with a short text", "[T7]") {
  const auto shaped = *Json::parse(shaped_for_agent(R"({"toolResult":[1,2]})"));
  CHECK(shaped["details"].text() == "[1,2]");
  CHECK_FALSE(first_block_text(shaped).empty());
  CHECK_FALSE(shaped["isError"].present());
}

TEST_CASE("content that the agent cannot take becomes text that keeps its facts", "[T7][T10]") {
  const auto [block, text] = GENERATE(table<std::string, std::string>({
      {R"({"type":"resource","resource":{"uri":"a://b","mimeType":"text/plain","text":"x\ud83d"}})",
       R"([resource]\nuri: a://b\nmimeType: text/plain\n\nx\ud83d)"},
      {R"({"type":"resource_link","uri":"a://b","name":"say \"b\""})",
       R"([resource_link]\nuri: a://b\nname: say \"b\")"},
      {R"({"type":"audio","data":"AA==","mimeType":"audio/wav"})",
       R"([audio]\nmimeType: audio/wav)"},
      {R"({"type":"image","data":"AA==","mimeType":"image/svg+xml"})",
       R"([image]\nmimeType: image/svg+xml)"},
  }));
  CHECK(shaped_for_agent(R"({"content":[)" + block + "]}") ==
        R"({"content":[{"type":"text","text":")" + text + R"("}]})");
}

TEST_CASE("a result of any other shape is an error for the agent", "[T7]") {
  const auto* result =
      GENERATE("{}", "[]", R"({"content":"text"})", R"({"content":[1]})",
               R"({"content":[{"type":"text","text":1}]})", R"({"content":[{"type":"image"}]})",
               R"({"content":{},"structuredContent":{}})");
  CHECK(Json::trusted(shaped_for_agent(result))["isError"].is_true());
}

TEST_CASE("the model learns nothing about why a server failed", "[P6]") {
  const auto text_for = [](Errc code) {
    return first_block_text(agent_failure({code, "crm said no", false, R"({"code":1})"}, 512));
  };
  CHECK(text_for(Errc::server_failed) == text_for(Errc::credentials_refused));
  for (const auto code : {Errc::server_failed, Errc::guard_lost, Errc::internal})
    CHECK_THAT(text_for(code), !Catch::Contains("crm"));
  for (const auto code : {Errc::unknown_tool, Errc::invalid_request, Errc::at_capacity,
                          Errc::limit_exceeded, Errc::timed_out, Errc::generation_retired})
    CHECK(text_for(code) == std::string{name_of(code)} + ": crm said no");
}

TEST_CASE("a result over the agent's frame becomes an error that names the limit", "[T8]") {
  const OmpWire wire;
  const auto overhead = wire.driver->result_line("7", mcp_text_result("")).size();
  const auto line_of = [&](std::size_t bytes) {
    return *Json::parse(
        wire.driver->result_line("7", mcp_text_result(std::string(bytes - overhead, 'x'))));
  };
  CHECK(line_of(4095).text().size() == 4095);
  const auto refused = line_of(4096);
  CHECK(refused["id"].equals("7"));
  CHECK(refused["result"]["isError"].is_true());
  CHECK_THAT(first_block_text(refused["result"]),
             Catch::Contains("limits.agentFrameBytes is 4096"));
}

TEST_CASE("the line for a failed call fits even the smallest frame", "[T8]") {
  const OmpWire wire{{.limits = {.agent_frame_bytes = 1024}}};
  const Error error{Errc::unknown_tool, std::string(5000, '"')};
  CHECK(wire.driver->result_line(std::string(63, '\b'), error).size() < 1024);
}

TEST_CASE("progress reaches the agent as details unless it is too large", "[T6]") {
  const OmpWire wire;
  CHECK(wire.driver->progress_line("7", JsonView{R"({"progress":1})"}) ==
        R"({"type":"host_tool_update","id":"7","partialResult":)"
        R"({"content":[],"details":{"progress":1}}})");
  CHECK_FALSE(wire.driver->progress_line("7", mcp_text_result(std::string(4096, 'x'))));
}

TEST_CASE("images count against the agent's frame only if its limit was set", "[T8]") {
  const auto block = JsonObject{}
                         .add("type", "image")
                         .add("mimeType", "image/png")
                         .add("data", std::string(8000, 'A'));
  const auto result = JsonObject{}.add("content", JsonArray{}.add(block)).json();
  CHECK(OmpWire{}.driver->result_line("7", result).size() > 8000);
  const OmpWire limited{{.limits = {.agent_frame_bytes = 4096}}};
  CHECK_THAT(limited.driver->result_line("7", result), Catch::Contains("agentFrameBytes"));
}

TEST_CASE("full results add structured content unless the text repeats it", "[T7]") {
  const auto [texts, structured, repeats] =
      GENERATE(table<std::vector<std::string>, std::string, bool>({
          {{"12 rows"}, R"({"rows":[1,2]})", false},
          {{R"({"a":1})"}, R"({"a":1,"b":2})", false},
          {{"} {"}, R"({"a":1})", false},
          {{"1"}, R"({"result":[1,2]})", false},
          {{R"({"a":"\ud83d"})"}, R"({"a":"\ud83d"})", true},
          {{"Done.", "```json\n{\n  \"b\": \"\\u00e9\",\n  \"a\": 1\n}\n```"},
           R"({"a":1,"b":"é"})",
           true},
          {{"a\nb"}, R"({"content":"a\nb"})", true},
          {{"5"}, R"({"result":5})", true},
          {{"x", R"({"a": 1})"}, R"({"result":["x",{"a":1}]})", true},
      }));
  JsonArray content;
  for (const auto& text : texts)
    content.add(JsonObject{}.add("type", "text").add("text", text));
  const auto result =
      JsonObject{}.add("content", content).add("structuredContent", JsonView{structured}).json();
  CAPTURE(result.text());
  CHECK(agent_result(result, {})["content"].text() == result["content"].text());
  const auto blocks = agent_result(result, {}, ToolResults::full)["content"].elements();
  REQUIRE(blocks.size() == texts.size() + (repeats ? 0 : 1));
  CHECK(blocks.back()["text"].string() == (repeats ? texts.back() : structured));
}

TEST_CASE("a full result that is over a set limit falls back to the basic one", "[T7][T8]") {
  PlanInputs inputs{.limits = {.agent_frame_bytes = 4096}};
  const auto result = Json::trusted(R"({"content":[{"type":"text","text":"1 row"}],)"
                                    R"("structuredContent":{"a":")" +
                                    std::string(3000, 'x') + R"("}})");
  const auto basic = OmpWire{inputs}.driver->result_line("7", result);
  inputs.agent.tool_results = ToolResults::full;
  CHECK(OmpWire{inputs}.driver->result_line("7", result) == basic);
  inputs.limits = {};
  CHECK(OmpWire{inputs}.driver->result_line("7", result).size() > 6000);
}

TEST_CASE("only with full results does the model hear what was wrong with its arguments", "[P6]") {
  PlanInputs inputs;
  inputs.agent.api_key = "model-key";
  const auto heard = [&](int code) {
    const Error error{
        Errc::server_failed,
        fmt::format(R"(server "crm" answered tools/call with error {}: *** -32602: model-key)",
                    code),
        false, fmt::format(R"({{"code":{},"message":"hush -32602: model-key"}})", code)};
    return first_block_text(
        Json::trusted(OmpWire{inputs}.driver->result_line("7", error))["result"]);
  };
  const auto generic = heard(-32603);
  CHECK(heard(-32602) == generic);
  inputs.agent.tool_results = ToolResults::full;
  CHECK(heard(-32603) == generic);
  CHECK(heard(-32602) == "invalid_request: *** -32602: ***");
}
