#include <roomhost/transport/http/cancel_scope.hpp>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace roomhost {

void CancelScope::cancel() {
  cancelled_ = true;
  if (close_socket_)
    close_socket_();
  pause_->cancel();
  deadline_.cancel();
}

void CancelScope::cancel_within(Millis time) {
  if (cancelled_)
    return;
  deadline_.expires_at(std::min(deadline_.expiry(), Clock::now() + time));
  deadline_.async_wait([this, alive = std::weak_ptr{pause_}](boost::system::error_code put_off) {
    if (!put_off && !alive.expired())
      cancel();
  });
}

boost::asio::awaitable<void> CancelScope::pause_until(Clock::time_point time) {
  if (cancelled_)
    co_return;
  boost::system::error_code woken;
  pause_->expires_at(time);
  co_await pause_->async_wait(boost::asio::redirect_error(boost::asio::use_awaitable, woken));
}

std::function<void()> CancelScope::waker() const {
  return [weak = std::weak_ptr{pause_}] {
    if (const auto pause = weak.lock())
      pause->cancel();
  };
}

} // namespace roomhost
