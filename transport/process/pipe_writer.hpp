#pragma once

#include <roomhost/transport/channel.hpp>
#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/process/lifetime.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include <list>

namespace roomhost {

/// Writes messages to a child's stdin, one a line, on the loop. It never blocks and never raises
/// SIGPIPE. Messages may be sent before it is opened.
class PipeWriter {
public:
  enum class Fault {
    /// Nobody holds the other end.
    broken,
    /// The child has taken nothing for too long, or has let too much pile up.
    stalled,
  };

  /// The pipe is closed by the time of `on_fault`.
  PipeWriter(boost::asio::io_context& loop, std::optional<Millis> stall_timeout,
             std::function<void(Fault)> on_fault);

  void open(Descriptor pipe);
  void send(Outgoing&& message);
  /// Drops the request if none of it has been written, and says whether it did.
  bool take_back(RequestId request);

  /// Takes no more, and closes the pipe once all is written, or at `limit` if there is one.
  void finish(std::optional<Millis> limit);
  /// Closes the pipe now, and drops what waits.
  void close();

private:
  using Queue = std::list<Outgoing>;

  void flush_or_gather();
  void flush();
  ssize_t write_some();
  void advance(std::size_t written);
  void remove(Queue::iterator message);
  void wait_for_room();
  void fail(Fault fault);

  boost::asio::io_context& loop_;
  boost::asio::posix::stream_descriptor pipe_;
  /// The stall timeout, and then the limit of `finish`.
  boost::asio::steady_timer timer_;
  std::optional<Millis> stall_timeout_;
  std::function<void(Fault)> on_fault_;
  Queue queue_;
  /// How much of the first message is written.
  std::size_t offset_ = 0;
  std::size_t queued_bytes_ = 0;
  std::size_t unmetered_bytes_ = 0;
  bool waiting_ = false;
  bool gathering_ = false;
  bool finishing_ = false;
  bool closed_ = false;
  Lifetime lifetime_;
};

} // namespace roomhost
