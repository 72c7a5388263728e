#include <roomhost/transport/sandbox/forwarder.hpp>

#include <roomhost/transport/guard/descriptor_passing.hpp>

#include <fmt/core.h>

#include <netinet/in.h>
#include <netinet/tcp.h>

namespace roomhost {
namespace {

constexpr auto until_readable = boost::asio::posix::descriptor_base::wait_read;
/// Then other work on the loop has its turn.
constexpr int accepts_in_a_row = 16;
/// A connection that finds no descriptor stays in the queue, so waiting for one would spin.
constexpr std::chrono::milliseconds after_failed_accept{100};

bool listen_on_loopback(const Descriptor& socket, std::uint16_t port) {
  // Loopback has no congestion, and BBR would pace it with a timer. Any user may choose this one.
  constexpr std::string_view unpaced = "reno";
  setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, unpaced.data(), unpaced.size());
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
         listen(socket.get(), SOMAXCONN) == 0;
}

Error cannot_forward(std::uint16_t port, int error) {
  return {
      Errc::internal,
      fmt::format("port {} of its sandbox cannot be forwarded: {}{}", port, system_message(error),
                  error == EACCES ? " (a port under 1024 takes a bwrap that is not setuid)" : ""),
      is_shortage(error)};
}

} // namespace

template <class Action>
auto Forwarder::unless_stopped(Action action) {
  return [self = shared_from_this(), action](const boost::system::error_code& error) {
    if (!error && !self->ports_.empty())
      action();
  };
}

Forwarder::Forwarder(boost::asio::io_context& loop, std::vector<PortForward> forwards)
    : guard_{loop} {
  for (auto& forward : forwards)
    ports_.push_back({std::move(forward), boost::asio::posix::stream_descriptor{loop},
                      boost::asio::steady_timer{loop}});
}

void Forwarder::start(Descriptor guard, std::function<void(const Error&)> on_failed) {
  guard_.assign(guard.release());
  on_failed_ = std::move(on_failed);
  open(ports_.begin());
}

void Forwarder::stop() {
  end_opening();
  ports_.clear();
}

/// A failure means that the sandbox is gone, which its guard reports.
void Forwarder::tell(guard::ForwardStep step) {
  send(guard_.native_handle(), &step, sizeof step, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void Forwarder::open(Ports::iterator port) {
  if (port == ports_.end()) {
    tell(guard::ForwardStep::run);
    return end_opening();
  }
  tell(guard::ForwardStep::make_socket);
  guard_.async_wait(until_readable, unless_stopped([this, port] { take_socket(port); }));
}

void Forwarder::take_socket(Ports::iterator port) {
  auto socket = guard::receive_descriptor(guard_.native_handle());
  if (socket && listen_on_loopback(socket, port->forward.port)) {
    port->listener.assign(socket.release());
    await_connections(*port);
    return open(std::next(port));
  }
  if (errno == EAGAIN)
    return guard_.async_wait(until_readable, unless_stopped([this, port] { take_socket(port); }));
  if (errno != EPIPE)
    on_failed_(cannot_forward(port->forward.port, errno));
  end_opening();
}

void Forwarder::end_opening() {
  guard_.close();
  on_failed_ = nullptr;
}

void Forwarder::await_connections(Port& port) {
  port.listener.async_wait(until_readable,
                           unless_stopped([this, &port] { accept_connections(port); }));
}

void Forwarder::accept_connections(Port& port) {
  for (int count = 0; count < accepts_in_a_row; ++count) {
    const int socket = accept4(port.listener.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
    if (socket >= 0) {
      port.forward.serve(socket);
    } else if (errno == EAGAIN) {
      break;
    } else if (errno != ECONNABORTED) {
      port.pause.expires_after(after_failed_accept);
      return port.pause.async_wait(unless_stopped([this, &port] { await_connections(port); }));
    }
  }
  await_connections(port);
}

} // namespace roomhost
