#include "agents/acp/wire.hpp"

namespace roomhost::test {
namespace {

using Catch::Contains;

TEST_CASE("the bridge lists tools as server_tool, within a provider's length", "[K1][C3][C4]") {
  AcpWire wire{inputs_of(AgentKindId::claude)};
  const std::string stem(58, 'x');
  wire.tools = {offered_tool("Hub", "crm_shout", "crm_shout"),
                offered_tool("crm", "shout", "mcp__crm_shout"),
                offered_tool("s", "one", "mcp__" + stem + '1'),
                offered_tool("s", "two", "mcp__" + stem + '2')};
  wire.open(wire.greet());
  std::set<std::string> names;
  for (const auto& tool : served(wire.ask_tools("tools/list"))["result"]["tools"].elements()) {
    names.insert(tool["name"].string());
    CHECK(("mcp__room__" + tool["name"].string()).size() <= 64);
  }
  CHECK(names.size() == 4);
  CHECK(names.contains("hub_crm_shout"));
  CHECK(names.contains("crm_shout"));

  const auto changed = wire.driver->offer(std::make_shared<std::vector<Tool>>());
  CHECK(served(changed)["method"].equals("notifications/tools/list_changed"));
  CHECK(only_step<step::Offered>(changed).result);
}

TEST_CASE("a call at the endpoint is the room's, in its server's own words", "[K1][T10][T12]") {
  auto wire = AcpWire::running(inputs_of(AgentKindId::codex));
  const auto steps =
      wire.ask_tools("tools/call", R"({"name":"crm_shout","arguments":{"_skip":1.10}})");
  const auto called = only_step<step::ToolCalled>(steps);
  CHECK(called.tool == "mcp__crm_shout");
  CHECK(called.arguments.text() == R"({"$skip":1.10})");
  CHECK(only_step<step::Doing>(steps).activity == Activity{ActivityKind::tool, "mcp__crm_shout"});

  const auto line_for = [&](const Result<Json>& result) {
    return wire.driver->result_line(called.id, result);
  };
  CHECK(line_for(Json::trusted(R"({"content":[],"structuredContent":{"a":1}})")) ==
        R"({"jsonrpc":"2.0","id":12,"result":{"content":[{"type":"text","text":"{\"a\":1}"}]}})");
  CHECK_THAT(line_for(Error{Errc::server_failed, "secret"}), !Contains("secret"));
  CHECK_THAT(line_for(text_result(std::string(2 * mib, 'x'))), Contains("agentFrameBytes"));
  CHECK(only_step<step::Doing>(wire.driver->end_tool_request(called.request, true)).activity ==
        Activity{ActivityKind::thinking});
}

TEST_CASE("an agent gives a call up by saying so or by leaving, and only once", "[T3]") {
  auto wire = AcpWire::running(inputs_of(AgentKindId::opencode));
  const auto called =
      only_step<step::ToolCalled>(wire.ask_tools("tools/call", R"({"name":"crm_shout"})"));
  const auto says_so = [&] {
    return wire.driver->read_tool_message(
        {}, Json::trusted(R"({"method":"notifications/cancelled","params":{"requestId":12}})"));
  };
  const auto leaves = [&] { return wire.driver->end_tool_request(called.request, false); };
  const auto steps = GENERATE(true, false) ? says_so() : leaves();
  CHECK(only_step<step::ToolCancelled>(steps).id == called.id);
  CHECK(only_step<step::Serve>(steps).message.empty());
  CHECK(says_so().empty());
  CHECK(leaves().empty());
}

TEST_CASE("the endpoint refuses a call outside a turn, and what is no tool", "[K1][C10]") {
  auto wire = AcpWire::running(inputs_of(AgentKindId::claude));
  CHECK_THAT(result_text(served(wire.ask_tools("tools/call", R"({"name":"x"})"))["result"]),
             Contains("unknown_tool"));
  CHECK(served(wire.ask_tools("resources/list"))["error"]["code"].integer() == -32601);
  wire.end();
  CHECK_THAT(result_text(served(wire.ask_tools("tools/call", R"({"name":"crm_shout"})"))["result"]),
             Contains("no turn"));
}

} // namespace
} // namespace roomhost::test
