#include <roomhost/transport/http_server/pacer.hpp>

#include <boost/asio/post.hpp>

#include <algorithm>

namespace roomhost::httpd {
namespace {

constexpr std::size_t paced_bytes_per_turn = std::size_t{64} * 1024;
/// A small write costs about as much as one of this size.
constexpr std::size_t least_paced_bytes = std::size_t{8} * 1024;

} // namespace

void Pacer::add(std::function<void()> written, std::size_t bytes) {
  waiters_.push_back({std::move(written), std::max(bytes, least_paced_bytes)});
  post();
}

void Pacer::post() {
  if (posted_ || waiters_.empty())
    return;
  boost::asio::post(loop_, [self = shared_from_this()] { self->run(); });
  posted_ = true;
}

void Pacer::run() {
  posted_ = false;
  for (std::size_t bytes = 0; bytes < paced_bytes_per_turn && !waiters_.empty();) {
    const auto waiter = std::move(waiters_.front());
    waiters_.pop_front();
    bytes += waiter.bytes;
    waiter.written();
  }
  post();
}

} // namespace roomhost::httpd
