#pragma once

#include <boost/asio/posix/stream_descriptor.hpp>

#include <functional>

namespace roomhost {

/// Waits for a standard stream of any kind. Asio would make it non-blocking, for the shell and for
/// every other program that shares it, so Asio is given an epoll instance that holds the stream.
class Readiness {
public:
  enum class For { reading, writing, hang_up };

  Readiness(boost::asio::io_context& loop, int descriptor, For what);

  /// A file is always ready for reading and writing, and never hangs up.
  bool ready() const;

  /// Never calls `then` before it returns, nor after this object has gone.
  void wait(std::function<void()> then);

private:
  int descriptor_;
  short events_;
  boost::asio::posix::stream_descriptor epoll_;
  std::shared_ptr<const bool> alive_ = std::make_shared<bool>();
};

} // namespace roomhost
