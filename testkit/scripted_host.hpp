#pragma once

#include <roomhost/actors/facade/host.hpp>
#include <roomhost/testkit/script.hpp>

namespace roomhost::testkit {

/// A script with a `Host`, for testing code that is written against one. Each handler and sink is
/// the action `handler`, so it runs, on the test's thread, only while the script does.
class ScriptedHost : public Script {
public:
  explicit ScriptedHost(std::size_t max_live_generations = 0, std::size_t max_starting_agents = 0,
                        std::size_t max_live_agents = 0);

  Host& host() { return host_; }

private:
  Host host_;
};

} // namespace roomhost::testkit
