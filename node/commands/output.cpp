#include <roomhost/node/commands/output.hpp>

#include <unistd.h>

#include <climits>

namespace roomhost {

Output::Output(boost::asio::io_context& loop, int descriptor)
    : descriptor_{descriptor}, terminal_{isatty(descriptor) == 1},
      writable_{loop, descriptor, Readiness::For::writing}, hung_up_{loop, descriptor,
                                                                     Readiness::For::hang_up} {}

void Output::write(std::string bytes, Receipt receipt) {
  if (failure_ || bytes.empty())
    return;
  backlog_ += bytes.size();
  queue_.push_back({std::move(bytes), std::move(receipt)});
  if (queue_.size() == 1)
    flush();
}

void Output::when_below(std::size_t bytes, std::function<void()> then) {
  if (backlog_ <= bytes)
    then();
  else
    waiters_.push_back({bytes, std::move(then)});
}

void Output::when_broken(std::function<void()> then) {
  on_broken_ = then;
  hung_up_.wait(std::move(then));
}

void Output::stop_waiting() {
  waits_ = false;
  flush();
}

void Output::flush() {
  // A terminal is waited for, so that stdout and stderr reach it in the order they were written.
  while (!queue_.empty() && (terminal_ || writable_.ready()))
    write_some();
  if (!queue_.empty() && waits_)
    writable_.wait([this] { flush(); });
  else if (!queue_.empty())
    fail(ECANCELED);
  for (auto& waiter : std::exchange(waiters_, {}))
    when_below(waiter.bytes, std::move(waiter.then));
}

void Output::write_some() {
  // A pipe that is ready takes this much without blocking.
  const auto part = std::string_view{queue_.front().bytes}.substr(written_, PIPE_BUF);
  const auto count = ::write(descriptor_, part.data(), part.size());
  if (count >= 0) {
    backlog_ -= count;
    written_ += count;
    if (written_ == queue_.front().bytes.size()) {
      queue_.pop_front();
      written_ = 0;
    }
  } else if (errno != EINTR && errno != EAGAIN) {
    fail(errno);
  }
}

void Output::fail(int cause) {
  failure_ = {cause, std::generic_category()};
  queue_.clear();
  backlog_ = 0;
  if (on_broken_)
    on_broken_();
}

} // namespace roomhost
