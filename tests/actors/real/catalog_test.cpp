#include "actors/real/fault_server.hpp"

#include <set>

namespace roomhost::test {
namespace {

using Catch::Contains;

TEST_CASE("tools whose names collide each get their own stable name", "[fault19][C3]") {
  RealHost real;
  const std::vector<std::string> alike{"--tool", "a-b", "--tool", "a_b", "--tool", "a.b"};
  const FaultServer dash{real, "x-y", alike};
  const FaultServer underscore{real, "x_y", alike};
  const FaultServer wordy{real, std::string(36, 's'), {"--tool", std::string(60, 't')}};
  const auto room = real.put("room", settings_with({dash.spec, underscore.spec, wordy.spec}));

  const auto tools = must(real.tools(room));
  std::set<std::string> names;
  for (const auto& tool : *tools)
    for (const auto& name : {tool.name, tool.agent_name}) {
      names.insert(name);
      CHECK(name.size() <= Limits{}.tool_name_bytes);
      CHECK(text_of(must(real.call(room, name))) == tool.server + '/' + tool.tool);
    }
  CHECK(names.size() == 14);

  must(real.retire(room));
  real.put("room", settings_with({wordy.spec, underscore.spec, dash.spec}));
  CHECK(names_of(must(real.tools(room))) == names_of(tools));
}

TEST_CASE("every page of tools is listed once", "[fault20][C1]") {
  const std::string pages = GENERATE("each", "empty-repeats", "empty-refused", "empty-continues");
  RealHost real;
  const FaultServer server{real, "s", {"--pages", pages, "--tool=a", "--tool=b", "--tool=c"}};
  const auto room = real.put("room", settings_with({server.spec}));

  CHECK(names_of(must(real.tools(room))) == std::vector<std::string>{"s__a", "s__b", "s__c"});
  CHECK(server.count("tools/list") == (pages == "each" ? 3 : 2));
}

TEST_CASE("a cursor that never advances fails its server", "[fault20][C1]") {
  RealHost real;
  const FaultServer server{real, "loop", {"--pages", "stuck"}};
  const auto room = real.put("room", settings_with({server.spec}));

  CHECK_THAT(must_fail(real.start(room), Errc::invalid_catalog).detail,
             Contains("loop") && Contains("cursor"));
  CHECK(leftover_processes().empty());
}

TEST_CASE("a change announced after every listing is paced and tells no one", "[fault21][C11]") {
  RealHost real;
  const FaultServer server{real, "restless", {"--always-changed"}};
  const auto room = real.put("room", settings_with({server.spec}));
  const auto began = std::chrono::steady_clock::now();
  must(real.start(room));
  real.wait_for<event::RoomChanged>([](auto& room) { return room.state == RoomState::live; });
  const auto changes = real.seen<event::ToolsChanged>().size();

  server.wait_to_see(real, "tools/list", 6);
  // A slow machine only makes this truer.
  CHECK(std::chrono::steady_clock::now() - began > std::chrono::seconds{2});
  CHECK(real.seen<event::ToolsChanged>().size() == changes);
}

TEST_CASE("a tool that a server adds can be called while another call waits", "[C11]") {
  RealHost real;
  const FaultServer server{real, "s"};
  const auto room = real.put("room", settings_with({server.spec}));
  const auto count = must(real.tools(room))->size();
  const auto waiting = real.begin_call(room, "s__hold");

  must(real.call(room, "s__add_tool", R"({"name":"fresh"})"));
  real.wait_for<event::ToolsChanged>([&](auto& tools) { return tools.count == count + 1; });
  CHECK(text_of(must(real.call(room, "s__fresh"))) == "s/fresh");
  must(real.call(room, "s__release"));
  CHECK(text_of(must(real.wait(waiting))) == "held");
}

} // namespace
} // namespace roomhost::test
