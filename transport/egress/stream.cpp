#include <roomhost/transport/egress/stream.hpp>

#include <roomhost/transport/blocked_signals.hpp>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/core.h>

#include <fcntl.h>
#include <netinet/tcp.h>

namespace roomhost::egress {
namespace {

/// The most that one turn of the loop moves in one direction.
constexpr std::uint64_t splice_bytes = 256 * kib;
constexpr std::uint64_t receive_bytes = 4 * kib;

/// Its ends are not open if descriptors have run out.
Pipe take_pipe(Pipe& spare) {
  std::array ends{-1, -1};
  if (spare.read_end || ::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
    return std::move(spare);
  // If this is refused, a smaller pipe only takes more turns.
  ::fcntl(ends[1], F_SETPIPE_SZ, static_cast<int>(splice_bytes));
  return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

/// `splice` has no MSG_NOSIGNAL, and may raise SIGPIPE even when it has moved some bytes.
ssize_t splice_without_signal(int pipe, int socket, std::size_t bytes) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  const BlockedSignals blocked{signals};
  const auto moved = ::splice(pipe, nullptr, socket, nullptr, bytes, SPLICE_F_NONBLOCK);
  if (const int cause = errno; moved != static_cast<ssize_t>(bytes)) {
    const timespec no_wait{};
    sigtimedwait(&signals, nullptr, &no_wait);
    errno = cause;
  }
  return moved;
}

/// Where the first line ends, or the first empty one. No line ends before `from`.
std::size_t end_of_lines(std::string_view text, std::size_t from, bool until_empty) {
  for (auto at = text.find('\n', from); at != std::string_view::npos; at = text.find('\n', at + 1))
    if (const auto read = text.substr(0, at);
        !until_empty || read.ends_with('\n') || read.ends_with("\n\r"))
      return at + 1;
  return std::string_view::npos;
}

} // namespace

boost::system::error_code Stream::adopt(Descriptor socket) {
  // Probes find a peer that has vanished, which would otherwise keep its place for ever.
  for (const auto [level, option, value] : {std::array<int, 3>{IPPROTO_TCP, TCP_NODELAY, 1},
                                            {SOL_SOCKET, SO_KEEPALIVE, 1},
                                            {IPPROTO_TCP, TCP_KEEPIDLE, 60},
                                            {IPPROTO_TCP, TCP_KEEPINTVL, 10}})
    ::setsockopt(socket.get(), level, option, &value, sizeof value);
  close();
  boost::system::error_code code;
  // Asio needs the family only to open a socket by itself.
  if (socket_.assign(boost::asio::ip::tcp::v4(), socket.get(), code))
    return code;
  socket.release();
  return socket_.native_non_blocking(true, code);
}

awaitable<boost::system::error_code> Stream::connect(boost::asio::ip::tcp::endpoint peer) {
  const int socket = ::socket(peer.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0);
  auto code = socket < 0 ? boost::system::error_code{errno, boost::system::system_category()}
                         : adopt(Descriptor{socket});
  if (!code)
    co_await socket_.async_connect(peer,
                                   boost::asio::redirect_error(boost::asio::use_awaitable, code));
  if (!code && !socket_.is_open())
    code = boost::asio::error::operation_aborted;
  co_return code;
}

awaitable<bool> Stream::ready(Wait wait) {
  boost::system::error_code code;
  co_await socket_.async_wait(wait, boost::asio::redirect_error(boost::asio::use_awaitable, code));
  co_return !code && socket_.is_open();
}

ssize_t Stream::receive(std::string& text, std::uint64_t most_bytes, int flags) {
  std::array<char, receive_bytes> buffer;
  const auto got =
      ::recv(socket_.native_handle(), buffer.data(), std::min(most_bytes, receive_bytes), flags);
  if (got > 0)
    text.append(buffer.data(), got);
  return got;
}

awaitable<Result<std::string>> Stream::read_line(std::size_t most_bytes) {
  return read_lines(most_bytes, false);
}

awaitable<Result<std::string>> Stream::read_head(std::size_t most_bytes) {
  return read_lines(most_bytes, true);
}

awaitable<Result<std::string>> Stream::read_lines(std::size_t most_bytes, bool until_empty) {
  std::string text;
  Error failure{Errc::unavailable, "closed the connection"};
  while (text.size() < most_bytes) {
    const auto had = text.size();
    if (const bool readable = co_await ready(Wait::wait_read); !readable)
      co_return failure;
    const auto seen = receive(text, most_bytes - had, MSG_PEEK);
    if (seen < 0 && errno == EAGAIN)
      continue;
    const auto end = end_of_lines(text, had, until_empty);
    const auto wanted = std::min(end, text.size()) - had;
    text.resize(had);
    if (seen <= 0 || receive(text, wanted, 0) <= 0)
      co_return failure;
    if (text.size() == end)
      co_return text;
  }
  failure = {Errc::limit_exceeded, fmt::format("sent a head of more than {} bytes", most_bytes)};
  co_return failure;
}

awaitable<bool> Stream::write(std::string bytes) {
  std::string_view rest = bytes;
  while (!rest.empty() && check_lease(dialer_.lease())) {
    const auto sent = ::send(socket_.native_handle(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN)
      break;
    if (sent >= 0)
      rest.remove_prefix(sent);
    else if (const bool writable = co_await ready(Wait::wait_write); !writable)
      break;
  }
  co_return rest.empty();
}

awaitable<bool> Stream::write_from(const Pipe& pipe, std::size_t bytes) {
  while (bytes > 0 && check_lease(dialer_.lease())) {
    const auto moved = splice_without_signal(pipe.read_end.get(), socket_.native_handle(), bytes);
    if (moved == 0 || (moved < 0 && errno != EAGAIN))
      break;
    if (moved > 0)
      bytes -= moved;
    else if (const bool writable = co_await ready(Wait::wait_write); !writable)
      break;
  }
  co_return bytes == 0;
}

awaitable<Stream::End> Stream::copy_to(Stream& sink, std::uint64_t bytes, Pipe& spare) {
  while (bytes > 0) {
    if (const bool readable = co_await ready(Wait::wait_read); !readable)
      co_return End::source_failed;
    auto pipe = take_pipe(spare);
    auto got = ::splice(socket_.native_handle(), nullptr, pipe.write_end.get(), nullptr,
                        std::min(bytes, splice_bytes), SPLICE_F_NONBLOCK);
    const bool failed = got < 0 && errno != EAGAIN && pipe.write_end;
    if (got > 0)
      if (const bool written = co_await sink.write_from(pipe, got); !written)
        co_return End::sink_failed;
    spare = std::move(pipe);
    if (failed)
      co_return End::source_failed;
    // `splice` also stops at urgent data, and for want of a pipe. `recv` does not.
    if (got <= 0) {
      std::string text;
      got = receive(text, bytes, 0);
      if (got == 0 || (got < 0 && errno != EAGAIN))
        co_return got == 0 ? End::closed : End::source_failed;
      if (const bool written = co_await sink.write(std::move(text)); !written)
        co_return End::sink_failed;
    }
    bytes -= std::max<ssize_t>(got, 0);
  }
  co_return End::complete;
}

awaitable<Stream::End> Stream::drain() {
  while (true) {
    if (const bool readable = co_await ready(Wait::wait_read); !readable)
      co_return End::source_failed;
    std::string dropped;
    if (const auto got = receive(dropped, receive_bytes, 0); got == 0)
      co_return End::closed;
    else if (got < 0 && errno != EAGAIN)
      co_return End::source_failed;
  }
}

awaitable<void> Stream::until_gone() {
  co_await ready(Wait::wait_error);
}

void Stream::end_input() {
  ::shutdown(socket_.native_handle(), SHUT_RD);
}

void Stream::end_output() {
  ::shutdown(socket_.native_handle(), SHUT_WR);
}

void Stream::close() {
  boost::system::error_code ignored;
  socket_.close(ignored);
}

void Stream::reset() {
  const linger at_once{1, 0};
  ::setsockopt(socket_.native_handle(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  close();
}

} // namespace roomhost::egress
