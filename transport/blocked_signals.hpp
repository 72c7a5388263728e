#pragma once

#include <csignal>

namespace roomhost {

/// Blocks signals in this thread while it lives. The process's own handling is not touched.
class BlockedSignals {
public:
  static BlockedSignals all() {
    sigset_t signals;
    sigfillset(&signals);
    return BlockedSignals{signals};
  }

  explicit BlockedSignals(const sigset_t& signals) {
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

private:
  sigset_t before_{};
};

} // namespace roomhost
