#pragma once

#include <roomhost/messages/allow_list.hpp>
#include <roomhost/transport/egress/egress.hpp>
#include <roomhost/transport/egress/stream.hpp>

namespace roomhost::egress {

class Connection;

/// What the connections of one sandbox have in common.
struct Shared {
  std::shared_ptr<Dialer> dialer;
  AllowList list;
  EgressLimits limits;
  std::function<void(std::string)> on_denied;
  std::set<Connection*> open;
  /// The names that are being looked up.
  std::set<std::string> lookups;
  Pipe spare;
};

/// Serves the connections that come out of one sandbox, on the loop, until it is destroyed.
class Connections {
public:
  explicit Connections(std::shared_ptr<Shared> shared) : shared_{std::move(shared)} {}
  ~Connections();
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;

  /// Serves one request: a `CONNECT`, or plain HTTP.
  void proxy(Descriptor socket);
  /// Joins it to the first of these that answers.
  void forward(Descriptor socket, std::vector<Address> addresses, std::uint16_t port);

private:
  Result<void> check_room(std::uint16_t port) const;

  std::shared_ptr<Shared> shared_;
};

} // namespace roomhost::egress
