#pragma once

#include "agents/steps.hpp"

#include <roomhost/messages/functions.hpp>

namespace roomhost::test {

inline PlanInputs inputs_of(AgentKindId kind) {
  PlanInputs inputs{.agent = {.model = "m", .kind = kind}};
  inputs.agent.provider = {kind_of(inputs.agent).apis.front(), "stand-in", "http://relay"};
  if (kind == AgentKindId::acp)
    inputs.agent.command = {"other"};
  return inputs;
}

inline Tool offered_tool(std::string server, std::string name, std::string agent_name) {
  return {.agent_name = std::move(agent_name),
          .server = std::move(server),
          .tool = std::move(name),
          .input_schema = Json::trusted(R"({"type":"object","properties":{"$skip":{}}})")};
}

/// Plays an agent's side of ACP, and of MCP at the tool endpoint.
class AcpWire {
public:
  static constexpr std::string_view usual_greeting =
      R"({"protocolVersion":1,"_meta":{"steering":{"supported":true}},"agentCapabilities":{
          "loadSession":true,"promptCapabilities":{"image":true},"mcpCapabilities":{"http":true},
          "sessionCapabilities":{"systemPrompt":{}}}})";

  explicit AcpWire(const PlanInputs& inputs) : driver{inputs.plan()->driver} {}

  /// Up to the request that opens its session.
  Steps greet(const AgentSession& session = {}, std::string_view greeting = usual_greeting) {
    only_step<step::Up>(reply(driver->start(session, {"http://tools/mcp", "token"}), greeting));
    return driver->offer(std::make_shared<std::vector<Tool>>(tools));
  }

  /// From that request until it can take a prompt.
  void open(const Steps& opening) {
    reply(opening, R"({"sessionId":"s"})");
    if (const auto listed = ask_tools("tools/list"); steps_of<step::Offered>(listed).empty())
      only_step<step::Offered>(driver->wake());
  }

  /// With a prompt running.
  static AcpWire running(const PlanInputs& inputs) {
    AcpWire wire{inputs};
    wire.open(wire.greet());
    wire.prompt = wire.driver->prompt({"hello"});
    return wire;
  }

  Steps read(std::string_view frame) const {
    return driver->read(*Json::parse(std::string{frame}));
  }

  Steps reply(const Steps& steps, std::string_view result, std::string_view key = "result") const {
    return read(fmt::format(R"({{"id":{},"{}":{}}})", written(steps)["id"].text(), key, result));
  }

  Steps end(std::string_view reason = "end_turn") const {
    return reply(prompt, fmt::format(R"({{"stopReason":"{}"}})", reason));
  }

  Steps update(std::string_view type, std::string_view fields) const {
    return read(fmt::format(
        R"({{"method":"session/update","params":{{"sessionId":"s","update":{{"sessionUpdate":"{}",{}}}}}}})",
        type, fields));
  }

  Steps say(std::string_view text, std::string_view type = "agent_message_chunk") const {
    return update(type, fmt::format(R"("content":{{"type":"text","text":"{}"}})", text));
  }

  Steps ask_permission(std::string_view call) const {
    return read(fmt::format(
        R"({{"id":0,"method":"session/request_permission","params":{{"toolCall":{},"options":[
            {{"optionId":"ever","kind":"allow_always"}},{{"optionId":"once","kind":"allow_once"}},
            {{"optionId":"no","kind":"reject_once"}}]}}}})",
        call));
  }

  /// Its JSON-RPC id is the number of its request, and ten more.
  Steps ask_tools(std::string_view method, std::string_view params = "{}") {
    ++last_request;
    return driver->read_tool_message(
        last_request, *Json::parse(fmt::format(R"({{"id":{},"method":"{}","params":{}}})",
                                               last_request.value + 10, method, params)));
  }

  std::shared_ptr<AgentDriver> driver;
  std::vector<Tool> tools{offered_tool("crm", "shout", "mcp__crm_shout")};
  Steps prompt;
  RequestId last_request;
};

inline Json served(const Steps& steps) {
  return *Json::parse(only_step<step::Serve>(steps).message);
}

inline std::string chosen_option(const Steps& steps) {
  const auto outcome = written(steps)["result"]["outcome"];
  return outcome[outcome["optionId"].present() ? "optionId" : "outcome"].string();
}

} // namespace roomhost::test
