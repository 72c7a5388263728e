#pragma once

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/guard/protocol.hpp>

#include <vector>

namespace roomhost::guard {

struct Use {
  std::size_t memory_bytes = 0;
  std::size_t processes = 0;
};

/// Measures a guard's tree now and then, and tells roomhost of changes.
class Meter {
public:
  /// A limit of zero is none. For a sandbox, it yields the socket that `Child::start` takes.
  Descriptor start(Use limits, bool sandboxed);

  /// Never, before `start`.
  Clock::time_point due() const { return due_; }

  /// Whether the tree is within its limits. If it is not, roomhost has been sent the figures.
  bool measure();

private:
  Use read() const;
  bool is_over(Use use) const;
  void report(Use use);
  Clock::duration pause_after(Use use) const;

  Use limits_;
  Use reported_;
  /// The sandbox's own processes, which come before all others.
  std::size_t uncounted_ = 0;
  Descriptor from_sandbox_;
  std::vector<Descriptor> folders_;
  Clock::time_point due_ = Clock::time_point::max();
};

} // namespace roomhost::guard
