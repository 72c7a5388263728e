#pragma once

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/guard/protocol.hpp>

#include <optional>
#include <span>
#include <string>

namespace roomhost::guard {

/// The process that a guard launches: the program itself, or the sandbox around it.
class Child {
public:
  /// Each is from `encode_process`, and `sandbox` may be empty. Yields the failure, if there is
  /// one. A sandbox sends the folders that `enter` is given to `folders`, a socket, if it is open.
  std::optional<Report> start(const std::string& sandbox, const std::string& program,
                              Descriptor folders);

  pid_t id() const { return id_; }

  /// How the launch ended, now that the child has been reaped with this status.
  Report ending(int status) const;

private:
  pid_t id_ = 0;
  bool sandboxed_ = false;
  /// A pipe of reports from before the program began, which the program itself never holds.
  Descriptor notes_;
};

/// Runs inside the sandbox, and becomes the program that `Child::start` was given.
[[noreturn]] void enter(std::span<char* const> memory_folders);

} // namespace roomhost::guard
