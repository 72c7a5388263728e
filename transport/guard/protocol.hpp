#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

/// What roomhost and a guard say to each other. A guard is started with the program's standard
/// streams as its own, and with the descriptors below. It exits once its tree is empty. A node that
/// runs on during an upgrade starts the newer guard, so kinds are only ever added at the end.
namespace roomhost::guard {

/// One end of a stream socket pair. End of file on it kills the tree.
inline constexpr int control_descriptor = 3;
/// The workspace's lock. The guard only keeps it open.
inline constexpr int claim_descriptor = 4;
/// Only if ports are forwarded, a stream socket that the guard hands on to its program in the
/// sandbox.
inline constexpr int forward_descriptor = 5;

/// What roomhost writes to that socket. At its end without `run`, nothing is launched.
enum class ForwardStep : char {
  /// Answered with one byte, and a new TCP socket of the sandbox's network.
  make_socket,
  run,
};

/// The argument with which a sandbox runs the guard's program, to become the launched one. Any
/// further ones are the folders there whose files are memory, if the tree is measured.
inline constexpr const char* enter_argument = "enter";

/// The same in every process of a machine. Unlike `steady_clock` it runs on while the machine is
/// suspended, as other machines' clocks do.
struct Clock {
  using duration = std::chrono::nanoseconds;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<Clock>;
  static constexpr bool is_steady = true;

  static time_point now() noexcept {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time_point{std::chrono::seconds{time.tv_sec} + duration{time.tv_nsec}};
  }
};

inline constexpr std::size_t memory_unit = 4096;

struct Command {
  enum class Kind : std::int64_t {
    /// Followed by `value` bytes of `encode_process`: the program that confines the launched one.
    sandbox,
    /// Followed by `value` bytes of `encode_process`.
    launch,
    /// Together these are a close. `value` is a time in ticks of `Clock`, and the earliest counts.
    terminate_at,
    kill_at,
    /// The tree is killed at this time, unless another lease comes first. After it, nothing is
    /// launched.
    lease_until,
    /// Before the launch, either has the tree measured, and killed once it uses more than `value`
    /// bytes or processes. Zero: no limit.
    measure_memory,
    measure_processes,
  };

  Kind kind;
  std::int64_t value;

  static Command at(Kind kind, Clock::time_point time) {
    return {kind, time.time_since_epoch().count()};
  }
};

/// A launch gets one report of how its program ended, and then `empty`.
struct Report {
  enum class Kind : std::int32_t {
    /// `value` is a wait status.
    exited,
    /// For these, `value` is an `errno`.
    folder_failed,
    exec_failed,
    /// The command is there, but its `#!` line or its loader names something that is not.
    interpreter_missing,
    /// `value` is the `errno` of starting the sandbox's program, or 0 if that ran and gave up.
    sandbox_failed,
    /// `/proc` does not list the guard's children, so nothing was launched.
    unguardable,
    /// No process is left. Nothing else means closed.
    empty,
    /// Only within the guard: the sandbox is set up.
    entered,
    /// `value` is an `errno`.
    forward_failed,
    /// Of a measured tree, at any time: the one in units of `memory_unit`, and then the other.
    memory_used,
    processes_used,
  };

  Kind kind;
  std::int32_t value = 0;
};

} // namespace roomhost::guard
