#pragma once

#include <roomhost/messages/ids.hpp>

#include <memory>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost {

/// Runs `action` on the loop, later. Any thread may call it.
void defer(boost::asio::io_context& loop, std::function<void()> action);

/// A timer for the loop's thread. An action that was replaced, cancelled or outlived never runs.
class Alarm {
public:
  explicit Alarm(boost::asio::io_context& loop);
  ~Alarm();
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  void set(std::chrono::nanoseconds delay, std::function<void()> action);
  void cancel();
  bool pending() const;

private:
  struct State;
  std::shared_ptr<State> state_;
};

} // namespace roomhost
