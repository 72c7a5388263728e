#pragma once

#include <roomhost/actors/runtime/actor.hpp>
#include <roomhost/messages/backoff.hpp>
#include <roomhost/messages/limits.hpp>

// How often a connection starts its server again, lists its tools again, and passes things on.

namespace roomhost {

class RestartPacing {
public:
  void came_up(Time now) { up_since_ = now; }

  void failed(Time now) {
    if (up_since_ && now - *up_since_ >= stable_after)
      failures_ = 0;
    up_since_.reset();
    not_before_ = now + delays.after(++failures_);
  }

  /// Whether the server is now tried only when work needs it.
  bool on_demand() const { return failures_ > unprompted_attempts; }

  Time not_before() const { return not_before_; }

private:
  static constexpr unsigned unprompted_attempts = 4;
  static constexpr Backoff delays{Millis{250}, Millis{4000}};
  /// A server that dies sooner than this after its handshake has not recovered.
  static constexpr Millis stable_after{30'000};

  unsigned failures_ = 0;
  std::optional<Time> up_since_;
  Time not_before_;
};

/// A burst of notifications makes one listing. A server that announces a change after every listing
/// is listed less and less often.
class RelistPacing {
public:
  void listed(Time now) { last_ = now; }

  Millis next_delay(Time now) {
    in_a_row_ = now - last_ < calm_after ? in_a_row_ + 1 : 1;
    return delays.after(in_a_row_);
  }

private:
  static constexpr Backoff delays{Millis{100}, Millis{10'000}};
  static constexpr Millis calm_after{1000};

  unsigned in_a_row_ = 0;
  Time last_;
};

/// Thins out progress and logs: they are advisory, and the mailboxes that they cross have no bound.
class AdvisoryPacing {
public:
  bool admits(std::size_t bytes, Time now) {
    if (now - since_ >= std::chrono::seconds{1}) {
      since_ = now;
      bytes_ = 0;
    }
    if (bytes_ + bytes > bytes_per_second)
      return false;
    bytes_ += bytes;
    return true;
  }

private:
  static constexpr std::size_t bytes_per_second = 256 * kib;

  std::size_t bytes_ = 0;
  Time since_;
};

} // namespace roomhost
