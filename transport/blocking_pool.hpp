#pragma once

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include <mutex>
#include <utility>

namespace roomhost {

/// Threads for calls that block. They start with the first job, take no signals, and are joined
/// when the loop is destroyed, so dropping the pool neither waits for its jobs nor cancels them.
class BlockingPool {
public:
  explicit BlockingPool(boost::asio::io_context& loop, std::size_t threads = 1)
      : loop_{loop}, threads_{threads} {}

  /// Runs `work()` on a thread of the pool, then `then(its result)` on the loop, which does not run
  /// out of work meanwhile. `work` must not throw. Both are destroyed on the loop. Any thread may
  /// call this, and a pool with one thread keeps its jobs in order.
  template <class Work, class Then>
  void run(Work work, Then then) {
    boost::asio::post(workers(), [work = std::move(work), then = std::move(then),
                                  busy = boost::asio::make_work_guard(loop_)]() mutable {
      auto result = work();
      boost::asio::post(busy.get_executor(),
                        [spent = std::move(work), then = std::move(then),
                         result = std::move(result)]() mutable { then(std::move(result)); });
    });
  }

  boost::asio::io_context& loop() const { return loop_; }

private:
  boost::asio::thread_pool& workers();

  boost::asio::io_context& loop_;
  std::size_t threads_;
  std::once_flag started_;
  boost::asio::thread_pool* workers_ = nullptr;
};

} // namespace roomhost
