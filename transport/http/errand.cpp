#include <roomhost/transport/http/errand.hpp>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace roomhost {

boost::asio::awaitable<void> Errand::pause_until(Clock::time_point time) {
  if (stopped_)
    co_return;
  boost::system::error_code woken;
  pause_.expires_at(time);
  co_await pause_.async_wait(boost::asio::redirect_error(boost::asio::use_awaitable, woken));
}

void Errand::stop() {
  stopped_ = true;
  exchange_.abort();
  pause_.cancel();
  deadline_.cancel();
}

void Errand::stop_within(Millis time) {
  if (stopped_)
    return;
  deadline_.expires_at(std::min(deadline_.expiry(), Clock::now() + time));
  deadline_.async_wait([weak = weak_from_this()](boost::system::error_code cancelled) {
    if (const auto self = weak.lock(); self && !cancelled)
      self->stop();
  });
}

} // namespace roomhost
