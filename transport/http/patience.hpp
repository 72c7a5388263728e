#pragma once

#include <roomhost/messages/error.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <memory>

namespace roomhost {

/// Lets a coroutine wait for work that cannot be stopped, and give up on it.
class Patience : public std::enable_shared_from_this<Patience> {
public:
  explicit Patience(boost::asio::io_context& loop) : timer_{loop} {}

  /// `start` begins the work, which calls its handler on the loop, maybe at once.
  template <class T>
  boost::asio::awaitable<Result<T>> wait_for(const std::function<void(Handler<T>)>& start) {
    const auto outcome = std::make_shared<std::optional<Result<T>>>();
    start([outcome, weak = weak_from_this()](Result<T> result) {
      *outcome = std::move(result);
      if (const auto self = weak.lock())
        self->timer_.cancel();
    });
    boost::system::error_code woken;
    timer_.expires_at(boost::asio::steady_timer::time_point::max());
    if (!*outcome && !ended_)
      co_await timer_.async_wait(boost::asio::redirect_error(boost::asio::use_awaitable, woken));
    if (ended_)
      co_return Error{Errc::unavailable, "operation canceled"};
    co_return std::move(**outcome);
  }

  /// Fails the wait that is under way, and all later ones.
  void end() {
    ended_ = true;
    timer_.cancel();
  }

private:
  boost::asio::steady_timer timer_;
  bool ended_ = false;
};

} // namespace roomhost
