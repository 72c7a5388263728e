#pragma once

#include "agents/steps.hpp"

namespace roomhost::test {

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
