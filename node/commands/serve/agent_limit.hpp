#pragma once

#include <roomhost/config/file/config_file.hpp>

namespace roomhost::serve {

/// What `node.maxLiveAgents` comes to on this machine.
struct AgentLimit {
  /// Zero: no limit.
  std::size_t agents = 0;
  /// For the log. Empty with no limit.
  std::string note;
};

AgentLimit agent_limit(const Config& config);

} // namespace roomhost::serve
