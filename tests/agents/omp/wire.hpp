#pragma once

#include <roomhost/agents/kinds.hpp>

#include <catch2/catch.hpp>
#include <fmt/core.h>

namespace roomhost::test {

/// What a plan is made from, with values that work.
struct PlanInputs {
  AgentSpec agent{.model = "scripted", .base_url = "http://127.0.0.1:1/v1"};
  Limits limits;
  HostContext host_context{{{"PATH", "/bin"}}, "/state", "/opt/bin/roomhost-guard"};
  std::map<std::string, std::optional<std::string>> identity;
  std::vector<ServerSpec> servers;

  Result<AgentPlan> plan() const {
    return kind_of(agent).plan(
        {agent, limits, host_context, "/work", "/state/rooms/r", identity, servers});
  }
};

template <class Kind>
std::vector<Kind> steps_of(const Steps& steps) {
  std::vector<Kind> found;
  for (const auto& each : steps)
    if (const auto* match = std::get_if<Kind>(&each))
      found.push_back(*match);
  return found;
}

template <class Kind>
Kind only_step(const Steps& steps) {
  const auto found = steps_of<Kind>(steps);
  REQUIRE(found.size() == 1);
  return found.front();
}

/// The one line that `steps` write.
inline Json written(const Steps& steps) {
  return *Json::parse(only_step<step::Write>(steps).line);
}

/// Plays OMP's side of the wire to a driver that is up.
class OmpWire {
public:
  explicit OmpWire(const PlanInputs& inputs = {}, std::string_view state = "{}")
      : driver{inputs.plan()->driver} {
    const auto negotiation = read(R"({"type":"ready","maxFrameBytes":4096})");
    only_step<step::Up>(reply(reply(negotiation), state));
  }

  Steps read(std::string_view frame) const {
    return driver->read(*Json::parse(std::string{frame}));
  }

  /// Answers the command that `steps` write.
  Steps reply(const Steps& steps, std::string_view data = "{}") const {
    return read(fmt::format(R"({{"id":{},"type":"response","success":true,"data":{}}})",
                            written(steps)["id"].text(), data));
  }

  Steps refuse(const Steps& steps, std::string_view error) const {
    const auto command = written(steps);
    return read(
        fmt::format(R"({{"id":{},"type":"response","command":{},"success":false,"error":"{}"}})",
                    command["id"].text(), command["type"].text(), error));
  }

  /// Sends a prompt, and lets its run start.
  Steps begin() const {
    auto steps = driver->prompt({"go"});
    reply(steps);
    read(R"({"type":"agent_start"})");
    return steps;
  }

  std::shared_ptr<AgentDriver> driver;
};

} // namespace roomhost::test
