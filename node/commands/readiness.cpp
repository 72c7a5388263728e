#include <roomhost/node/commands/readiness.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <poll.h>
#include <sys/epoll.h>

namespace roomhost {
namespace {

/// Errors and hang-ups are reported without being asked for.
short poll_events(Readiness::For what) {
  static_assert(POLLIN == EPOLLIN && POLLOUT == EPOLLOUT);
  if (what == Readiness::For::hang_up)
    return 0;
  return what == Readiness::For::reading ? POLLIN : POLLOUT;
}

} // namespace

Readiness::Readiness(boost::asio::io_context& loop, int descriptor, For what)
    : descriptor_{descriptor}, events_{poll_events(what)}, epoll_{loop,
                                                                  epoll_create1(EPOLL_CLOEXEC)} {
  // This refuses a file, which never has to be waited for.
  epoll_event interest{.events = static_cast<std::uint32_t>(events_)};
  epoll_ctl(epoll_.native_handle(), EPOLL_CTL_ADD, descriptor, &interest);
}

bool Readiness::ready() const {
  pollfd stream{.fd = descriptor_, .events = events_};
  return poll(&stream, 1, 0) == 1;
}

void Readiness::wait(std::function<void()> then) {
  auto resume = [this, alive = std::weak_ptr{alive_}, then = std::move(then)](auto&&...) mutable {
    if (alive.expired())
      return;
    if (ready())
      then();
    else
      wait(std::move(then));
  };
  if (ready())
    boost::asio::post(epoll_.get_executor(), std::move(resume));
  else
    epoll_.async_wait(boost::asio::posix::descriptor_base::wait_read, std::move(resume));
}

} // namespace roomhost
