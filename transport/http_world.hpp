#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/transport/channel.hpp>

#include <memory>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost {

class Dialer;
class Lease;
class SignIns;

/// The part of the world that is reached over HTTP. Any thread may call it. I/O, handlers and sinks
/// run on `loop`, which has one thread and outlives all of it.
class HttpWorld {
public:
  /// Without `sign_ins` there is no OAuth and no proxy.
  explicit HttpWorld(boost::asio::io_context& loop, std::shared_ptr<Lease> lease = nullptr,
                     std::shared_ptr<SignIns> sign_ins = nullptr);

  /// An MCP server over Streamable HTTP or HTTP+SSE.
  std::shared_ptr<Channel> connect(HttpServer server, ChannelOptions options, ChannelSink sink);

  /// Asks once, with no deadline of its own, and fails with `resolver_failed`.
  std::shared_ptr<Resource> resolve(HttpResolver resolver, ResolveRequest request,
                                    Handler<ResolvedServers> done);

  const std::shared_ptr<Dialer>& dialer() const { return dialer_; }

private:
  std::shared_ptr<SignIns> sign_ins_;
  std::shared_ptr<Dialer> dialer_;
};

} // namespace roomhost
