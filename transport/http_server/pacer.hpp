#pragma once

#include <boost/asio/any_io_executor.hpp>

#include <deque>
#include <functional>
#include <memory>

namespace roomhost::httpd {

/// Tells streams that their bytes have left, a few in each turn of the loop. Each then fetches
/// more, and other requests would wait if hundreds did so at once.
class Pacer : public std::enable_shared_from_this<Pacer> {
public:
  explicit Pacer(boost::asio::any_io_executor loop) : loop_{std::move(loop)} {}

  /// `bytes` is how much the stream has just written.
  void add(std::function<void()> written, std::size_t bytes);

private:
  struct Waiter {
    std::function<void()> written;
    std::size_t bytes;
  };

  void post();
  void run();

  boost::asio::any_io_executor loop_;
  std::deque<Waiter> waiters_;
  bool posted_ = false;
};

} // namespace roomhost::httpd
