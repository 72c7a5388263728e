#include "invariant.hpp"

#include <roomhost/agents/kinds.hpp>
#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/overloaded.hpp>

#include <fuzzer/FuzzedDataProvider.h>

namespace roomhost::fuzz {
namespace {

/// Does with a driver's steps what the agent's actor would.
struct Wire {
  std::shared_ptr<AgentDriver> driver;
  bool running = false;
  std::map<std::string, RequestId> calls;
  std::vector<std::string> permissions;

  void take(const Steps& steps) {
    for (const auto& each : steps)
      std::visit(
          Overloaded{
              [](const step::Write& write) {
                invariant(bool{Json::parse(write.line)}, "each line to the agent is JSON");
              },
              [](const step::Serve& serve) {
                invariant(serve.message.empty() || Json::parse(serve.message), "so is each to MCP");
              },
              [&](const step::Prompted&) { running = true; },
              [&](const step::PromptEnded&) {
                invariant(std::exchange(running, false), "a prompt ends once");
                invariant(calls.empty(), "no call outlasts its prompt");
              },
              [&](const step::ToolCalled& called) {
                invariant(running && calls.emplace(called.id, called.request).second,
                          "a call is made in a turn, under an id of its own");
              },
              [&](const step::ToolCancelled& cancelled) {
                invariant(calls.erase(cancelled.id) == 1, "only an open call is cancelled");
              },
              [&](const step::ToolProposed& proposed) { permissions.push_back(proposed.request); },
              [](const step::Conversation& conversation) {
                invariant(bool{Json::parse(std::string{conversation.messages->text()})},
                          "the conversation is JSON");
              },
              [](const auto&) {}},
          each);
  }

  void read(std::string frame) {
    if (const auto parsed = Json::parse(std::move(frame), 32))
      take(driver->read(*parsed));
  }
};

Wire open_session(AgentKindId kind) {
  AgentSpec agent{.command = {"agent"}, .model = "m", .kind = kind};
  agent.provider = {kind_of(agent).apis.front(), "key", "http://relay"};
  const Limits limits;
  const HostContext machine;
  Wire wire{plan_agent({agent, limits, machine, "/work", "/state/rooms/r"})->driver};
  wire.take(wire.driver->start({}, {}));
  wire.read(R"({"id":1,"result":{"protocolVersion":1,"_meta":{"steering":{"supported":true}}}})");
  const Tool tool{.agent_name = "mcp__s_t", .server = "s", .input_schema = Json::trusted("{}")};
  wire.take(wire.driver->offer(std::make_shared<std::vector<Tool>>(1, tool)));
  wire.read(R"({"id":2,"result":{"sessionId":"s"}})");
  return wire;
}

} // namespace

void try_input(const std::string& input) {
  FuzzedDataProvider choices{reinterpret_cast<const std::uint8_t*>(input.data()), input.size()};
  auto wire = open_session(static_cast<AgentKindId>(choices.ConsumeIntegralInRange(1, 5)));
  auto& driver = *wire.driver;
  for (RequestId request; choices.remaining_bytes() > 0;) {
    if (!wire.running && choices.ConsumeBool())
      wire.take(driver.prompt({"hello"}));
    const auto act = choices.ConsumeIntegralInRange(0, 9);
    const auto text = act < 5 ? choices.ConsumeRandomLengthString() : "";
    if (act == 0) {
      wire.read(text);
    } else if (act == 1) {
      wire.read(R"({"method":"session/update","params":{"sessionId":"s","update":{)" + text +
                "}}}");
    } else if (act == 2) {
      wire.read(R"({"id":0,"method":"session/request_permission","params":{"toolCall":{)" + text +
                "}}}");
    } else if (act < 5) {
      if (const auto message = Json::parse(R"({"id":1,)" + text + '}', 32))
        wire.take(driver.read_tool_message(act == 3 ? ++request : RequestId{}, *message));
    } else if (act == 5 && !wire.calls.empty()) {
      const auto call = wire.calls.extract(wire.calls.begin());
      invariant(bool{Json::parse(driver.result_line(call.key(), text_result("done")))},
                "a result is JSON");
      wire.take(driver.end_tool_request(call.mapped(), true));
    } else if (act == 6 && !wire.permissions.empty()) {
      wire.take(driver.permit(wire.permissions.back(), choices.ConsumeBool(), ""));
    } else if (act == 7) {
      wire.take(choices.ConsumeBool() ? driver.abort() : driver.steer("more"));
    } else if (act == 8) {
      wire.read(R"({"result":{"stopReason":"end_turn","outcome":"injected"},"id":)" +
                std::to_string(choices.ConsumeIntegralInRange(1, 9)) + '}');
    } else {
      wire.take(choices.ConsumeBool() ? driver.wake() : driver.read_conversation());
    }
  }
}

} // namespace roomhost::fuzz
