#pragma once

#include <roomhost/transport/http/http_client.hpp>

#include <boost/asio/steady_timer.hpp>

namespace roomhost {

/// All that one coroutine can wait for: an exchange or a pause. Stopping the errand ends both, so
/// the coroutine always runs to its end.
class Errand : public std::enable_shared_from_this<Errand> {
public:
  using Clock = std::chrono::steady_clock;

  Errand(boost::asio::io_context& loop, HttpClient& client)
      : exchange_{client}, pause_{loop}, deadline_{loop, Clock::time_point::max()} {}

  HttpExchange& exchange() { return exchange_; }

  /// Returns at that time, or sooner when it is woken or stopped.
  boost::asio::awaitable<void> pause_until(Clock::time_point time);
  void wake() { pause_.cancel(); }

  void stop();
  /// Never puts off an earlier deadline.
  void stop_within(Millis time);
  bool stopped() const { return stopped_; }

private:
  HttpExchange exchange_;
  boost::asio::steady_timer pause_;
  boost::asio::steady_timer deadline_;
  bool stopped_ = false;
};

} // namespace roomhost
