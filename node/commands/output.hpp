#pragma once

#include <roomhost/messages/tool.hpp>
#include <roomhost/node/commands/readiness.hpp>

#include <deque>

namespace roomhost {

/// Stdout or stderr, on the loop. A reader that is slow holds up nothing but its own text.
class Output {
public:
  Output(boost::asio::io_context& loop, int descriptor);

  bool is_terminal() const { return terminal_; }

  /// Writes what it can at once, and keeps `receipt` until the rest is written or lost.
  void write(std::string bytes, Receipt receipt = {});

  /// How many bytes wait to be written.
  std::size_t backlog() const { return backlog_; }

  /// Calls `then` once the backlog is at most `bytes`, which may be at once.
  void when_below(std::size_t bytes, std::function<void()> then);

  /// Calls `then` when the reader has gone or a write has failed, maybe more than once.
  void when_broken(std::function<void()> then);

  /// From now on, what the reader cannot take at once counts as a failed write.
  void stop_waiting();

  /// Set once something could not be written. All that follows is dropped.
  std::error_code failure() const { return failure_; }

private:
  struct Piece {
    std::string bytes;
    Receipt receipt;
  };
  struct Waiter {
    std::size_t bytes;
    std::function<void()> then;
  };

  void flush();
  void write_some();
  void fail(int cause);

  int descriptor_;
  bool terminal_;
  Readiness writable_;
  Readiness hung_up_;
  std::deque<Piece> queue_;
  /// How much of the first piece is out.
  std::size_t written_ = 0;
  std::size_t backlog_ = 0;
  std::vector<Waiter> waiters_;
  std::function<void()> on_broken_;
  bool waits_ = true;
  std::error_code failure_;
};

} // namespace roomhost
