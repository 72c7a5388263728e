#include <roomhost/actors/facade/host_loop.hpp>

#include <roomhost/transport/blocked_signals.hpp>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

namespace roomhost {

HostLoop::HostLoop(boost::asio::io_context* borrowed)
    : own_{borrowed == nullptr ? std::make_shared<boost::asio::io_context>(1) : nullptr},
      loop_{own_ ? *own_ : *borrowed}, callbacks_{std::make_shared<CallbackExecutor>(
                                           [&loop = loop_](CallbackExecutor::Job job) {
                                             boost::asio::post(loop, std::move(job));
                                           })} {
  if (!own_)
    return;
  const auto inherited = BlockedSignals::all();
  thread_ = std::thread{[loop = own_] {
    const auto work = boost::asio::make_work_guard(*loop);
    loop->run();
  }};
}

HostLoop::~HostLoop() {
  callbacks_->shut();
  recall_thread();
  if (!own_)
    for (auto& thrown : thrown_)
      boost::asio::post(loop_, [thrown = std::move(thrown)] { std::rethrow_exception(thrown); });
}

void HostLoop::run_until(const std::function<bool()>& done) {
  recall_thread();
  const bool nested = loop_.get_executor().running_in_this_thread();
  bool stopped = loop_.stopped();
  std::vector work{boost::asio::make_work_guard(loop_)};
  loop_.restart();
  while (!done()) {
    if (loop_.stopped()) {
      stopped = stopped || !nested;
      work.push_back(boost::asio::make_work_guard(loop_));
      loop_.restart();
    }
    // Only polling finds what an enclosing handler has posted. That is not yet counted as work, so
    // the loop may then seem to run out.
    try {
      if (loop_.poll_one() == 0)
        loop_.run_one();
    } catch (...) {
      thrown_.push_back(std::current_exception());
    }
  }
  work.clear();
  if (stopped)
    loop_.stop();
  else
    loop_.restart();
}

void HostLoop::recall_thread() {
  if (!thread_.joinable())
    return;
  loop_.stop();
  // A handler that destroys its host is on this very thread, which keeps the loop until it returns.
  if (thread_.get_id() == std::this_thread::get_id())
    thread_.detach();
  else
    thread_.join();
}

} // namespace roomhost
