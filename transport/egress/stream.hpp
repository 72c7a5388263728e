#pragma once

#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/http/dialer.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>

namespace roomhost::egress {

using boost::asio::awaitable;

/// What `splice` moves bytes through, so that they are never copied.
struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

/// One TCP socket. It reads no byte that it was not asked for, so it needs no buffer, and it lets
/// the loop run before each read. It writes nothing once the dialer's lease has run out.
class Stream {
public:
  /// How a copy ended.
  enum class End { complete, closed, source_failed, sink_failed };

  explicit Stream(const Dialer& dialer) : dialer_{dialer}, socket_{dialer.loop()} {}

  /// In place of any that it had.
  boost::system::error_code adopt(Descriptor socket);
  awaitable<boost::system::error_code> connect(boost::asio::ip::tcp::endpoint peer);

  /// Both fail with `limit_exceeded` past `most_bytes`, and with `unavailable` if the input ends.
  awaitable<Result<std::string>> read_line(std::size_t most_bytes);
  awaitable<Result<std::string>> read_head(std::size_t most_bytes);

  awaitable<bool> write(std::string bytes);
  /// At most `bytes`. It holds a pipe only while `sink` is full, and otherwise leaves it in
  /// `spare`.
  awaitable<End> copy_to(Stream& sink, std::uint64_t bytes, Pipe& spare);
  /// Drops the rest of the input.
  awaitable<End> drain();
  /// After the input has ended: returns when the peer has gone altogether, or on `close`.
  awaitable<void> until_gone();

  void end_input();
  void end_output();
  /// Both fail what is under way. After `reset`, the peer cannot take what it got for all there is.
  void close();
  void reset();

private:
  using Wait = boost::asio::socket_base::wait_type;

  awaitable<bool> ready(Wait wait);
  awaitable<Result<std::string>> read_lines(std::size_t most_bytes, bool until_empty);
  awaitable<bool> write_from(const Pipe& pipe, std::size_t bytes);
  /// Like `recv`, onto the end of `text`.
  ssize_t receive(std::string& text, std::uint64_t most_bytes, int flags);

  const Dialer& dialer_;
  boost::asio::ip::tcp::socket socket_;
};

} // namespace roomhost::egress
