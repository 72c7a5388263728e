#pragma once

#include <roomhost/actors/facade/callback_executor.hpp>

#include <exception>
#include <memory>
#include <thread>
#include <vector>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost {

/// The loop of one host: the program's, or one that runs on a thread which takes no signal.
class HostLoop {
public:
  /// Null: one of its own.
  explicit HostLoop(boost::asio::io_context* borrowed);
  ~HostLoop();
  HostLoop(const HostLoop&) = delete;
  HostLoop& operator=(const HostLoop&) = delete;

  boost::asio::io_context& get() const { return loop_; }
  const std::shared_ptr<CallbackExecutor>& callbacks() const { return callbacks_; }

  /// Takes the loop from its own thread for good, and runs it here until `done` holds. A handler of
  /// the loop may call it. The loop is left as stopped, or as ready to run, as it was found.
  /// What a handler throws is kept for the program's next run of its loop.
  void run_until(const std::function<bool()>& done);

private:
  void recall_thread();

  std::shared_ptr<boost::asio::io_context> own_;
  boost::asio::io_context& loop_;
  std::shared_ptr<CallbackExecutor> callbacks_;
  std::thread thread_;
  std::vector<std::exception_ptr> thrown_;
};

} // namespace roomhost
