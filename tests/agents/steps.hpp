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

} // namespace roomhost::test
