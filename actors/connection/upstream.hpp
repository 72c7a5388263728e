#pragma once

#include <roomhost/actors/connection/server_errors.hpp>
#include <roomhost/actors/runtime/actor.hpp>
#include <roomhost/messages/mcp/dialect.hpp>

namespace roomhost {

/// What the parts of one connection share: the server, and the way to it.
class Upstream {
public:
  Upstream(Actor& owner, const ServerSpec& spec, const Limits& room_limits)
      : actor{owner}, server{spec}, limits{room_limits}, errors{spec, room_limits}, dialect{spec} {}

  /// Odd, because a tool call's first request has twice the call's own id.
  RequestId next_request() { return {2 * requests_++ + 1}; }

  void send(RequestId id, mcp::ClientRequest request) const {
    channel->send(
        {.text = std::move(request.text), .request = id, .headers = std::move(request.headers)});
  }

  /// Each gives up on a request, if there is one. Only `cancel` tells the server.
  void cancel(RequestId id) const {
    if (id && channel)
      channel->withdraw(id, dialect.cancellation(id));
  }
  void drop(RequestId id) const {
    if (id && channel)
      channel->withdraw(id, "");
  }

  Actor& actor;
  const ServerSpec& server;
  const Limits& limits;
  const ServerErrors errors;
  mcp::Dialect dialect;
  /// Null while the server is down.
  std::shared_ptr<Channel> channel;

private:
  std::uint64_t requests_ = 0;
};

} // namespace roomhost
