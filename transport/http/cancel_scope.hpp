#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/messages/ids.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include <memory>

namespace roomhost {

/// The one way to cancel HTTP work. A coroutine does all its waiting under one scope: exchanges,
/// pauses and work on other threads. Cancelling ends those, so the coroutine always runs to its
/// end.
class CancelScope {
public:
  using Clock = std::chrono::steady_clock;

  explicit CancelScope(boost::asio::io_context& loop)
      : pause_{std::make_shared<boost::asio::steady_timer>(loop)}, deadline_{
                                                                       loop,
                                                                       Clock::time_point::max()} {}
  CancelScope(const CancelScope&) = delete;
  CancelScope& operator=(const CancelScope&) = delete;

  /// Fails whatever is under way, and all that comes later.
  void cancel();
  /// Never puts off an earlier deadline.
  void cancel_within(Millis time);
  bool cancelled() const { return cancelled_; }

  /// Returns at that time, or sooner when it is woken or cancelled.
  boost::asio::awaitable<void> pause_until(Clock::time_point time = Clock::time_point::max());
  void wake() { pause_->cancel(); }
  /// The same, as a function that may outlive the scope.
  std::function<void()> waker() const;

  /// For work that cannot be stopped, and so is only given up on. `start` begins it, and it calls
  /// its handler on the loop, maybe at once.
  template <class T>
  boost::asio::awaitable<Result<T>> wait_for(const std::function<void(Handler<T>)>& start) {
    const auto outcome = std::make_shared<std::optional<Result<T>>>();
    start([outcome, wake = waker()](Result<T> result) {
      *outcome = std::move(result);
      wake();
    });
    while (!*outcome && !cancelled_)
      co_await pause_until();
    if (cancelled_)
      co_return Error{Errc::unavailable, "operation canceled"};
    co_return std::move(**outcome);
  }

private:
  friend class HttpExchange;

  std::shared_ptr<boost::asio::steady_timer> pause_;
  boost::asio::steady_timer deadline_;
  /// Set by the exchange that is under this scope.
  std::function<void()> close_socket_;
  bool cancelled_ = false;
};

} // namespace roomhost
