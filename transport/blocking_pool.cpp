#include <roomhost/transport/blocking_pool.hpp>

#include <roomhost/transport/blocked_signals.hpp>

#include <list>

namespace roomhost {
namespace {

/// Owns a loop's worker threads. Asio shuts it down while the loop can still take their results.
class WorkerService final : public boost::asio::execution_context::service {
public:
  static inline boost::asio::execution_context::id id;

  explicit WorkerService(boost::asio::execution_context& loop) : service{loop} {}

  boost::asio::thread_pool& start(std::size_t threads) {
    const std::lock_guard lock{mutex_};
    const auto inherited = BlockedSignals::all();
    return pools_.emplace_back(threads);
  }

private:
  void shutdown() override {
    for (auto& pool : pools_)
      pool.join();
  }

  std::mutex mutex_;
  std::list<boost::asio::thread_pool> pools_;
};

} // namespace

boost::asio::thread_pool& BlockingPool::workers() {
  std::call_once(started_, [this] {
    workers_ = &boost::asio::use_service<WorkerService>(loop_).start(threads_);
  });
  return *workers_;
}

} // namespace roomhost
