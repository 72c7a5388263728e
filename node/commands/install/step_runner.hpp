#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/transport/blocked_signals.hpp>

#include <filesystem>
#include <vector>

namespace roomhost::install {

/// Runs programs one at a time, with their output on stderr. While it lives, a signal to stop does
/// not end this process: it kills the step, so that the caller can clean up.
class StepRunner {
public:
  StepRunner();

  /// Fails with `cancelled` at such a signal, and else with `agent_failed`.
  Result<void> run(std::vector<std::string> argv, const std::filesystem::path& folder) const;

private:
  sigset_t signals_;
  BlockedSignals blocked_;
};

} // namespace roomhost::install
