#pragma once

#include <roomhost/actors/facade/host.hpp>
#include <roomhost/transport/alarm.hpp>

namespace roomhost::serve {

/// Takes every room's events, for the node's own use. When they come thick and fast it lets them
/// gather for a moment, so that a call neither waits for its log line nor pays for fetching it.
class EventIntake {
public:
  using Recorder = std::function<void(const Event&)>;

  EventIntake(boost::asio::io_context& loop, Recorder record)
      : wait_{loop}, record_{std::move(record)} {}

  void watch(Host& host);

  /// Runs `done` once the events that are gathering have been recorded.
  void catch_up(std::function<void()> done);
  /// Runs now whatever waits for that.
  void release_waiters();

private:
  using Clock = std::chrono::steady_clock;

  void take(const std::vector<Event>& events, std::function<void()> more);
  void fetch_gathered();

  /// Pending while events gather or are on their way here.
  Alarm wait_;
  Recorder record_;
  Clock::time_point period_end_;
  std::size_t events_in_period_ = 0;
  /// Set while events gather.
  std::function<void()> more_;
  std::vector<std::function<void()>> waiters_;
};

} // namespace roomhost::serve
