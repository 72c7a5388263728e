#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/guard/protocol.hpp>
#include <roomhost/transport/port_forward.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include <list>
#include <memory>
#include <vector>

namespace roomhost {

/// Listens on one sandbox's own loopback, with sockets that the guard's program makes inside. They
/// are bound out here, where the owner of the sandbox's user namespace may take ports under 1024,
/// so nothing inside ever has a capability. It lives on the loop, until `stop`.
class Forwarder : public std::enable_shared_from_this<Forwarder> {
public:
  Forwarder(boost::asio::io_context& loop, std::vector<PortForward> forwards);

  /// `guard` is the other end of `guard::forward_descriptor`. The program runs once every port
  /// listens, and never after `on_failed`.
  void start(Descriptor guard, std::function<void(const Error&)> on_failed);
  /// Closes the listeners, and drops the forwards.
  void stop();

private:
  struct Port {
    PortForward forward;
    boost::asio::posix::stream_descriptor listener;
    boost::asio::steady_timer pause;
  };
  using Ports = std::list<Port>;

  void tell(guard::ForwardStep step);
  void open(Ports::iterator port);
  void take_socket(Ports::iterator port);
  void end_opening();
  void await_connections(Port& port);
  void accept_connections(Port& port);
  /// The handler of a wait, which does nothing after `stop`.
  template <class Action>
  auto unless_stopped(Action action);

  boost::asio::posix::stream_descriptor guard_;
  std::function<void(const Error&)> on_failed_;
  Ports ports_;
};

} // namespace roomhost
