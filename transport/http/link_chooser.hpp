#pragma once

#include <roomhost/transport/alarm.hpp>
#include <roomhost/transport/http/mcp_link.hpp>

namespace roomhost {

/// The link to one server, of the transport that it speaks. With no `type` that is Streamable HTTP,
/// unless the server refuses `initialize` there and names an endpoint for HTTP+SSE. Its members are
/// those of `McpLink`.
class LinkChooser : public std::enable_shared_from_this<LinkChooser> {
public:
  LinkChooser(std::shared_ptr<Dialer> dialer, HttpServer server, ChannelOptions options,
              ChannelSink sink);

  void open(std::shared_ptr<Authorizer> authorizer);
  void send(Outgoing message);
  void withdraw(RequestId request, std::string notice);
  void resume() { link_->resume(); }
  void close(Millis timeout, Handler<void> done);

private:
  void try_sse(RequestFailed refused);
  void take_from_sse(std::vector<Incoming> batch);
  void adopt_trial();
  void give_up_trial(const ChannelEnded& why);
  /// Ends the trial. The link may be null.
  void discard(const std::shared_ptr<McpLink>& link);

  std::shared_ptr<Dialer> dialer_;
  HttpServer server_;
  ChannelOptions options_;
  ChannelSink sink_;
  std::shared_ptr<Authorizer> authorizer_;
  std::shared_ptr<McpLink> link_;

  /// The last `initialize`, and how Streamable HTTP refused it.
  Outgoing opening_;
  RequestFailed refused_;
  /// The link over HTTP+SSE, until it has named its endpoint.
  std::shared_ptr<McpLink> trial_;
  Alarm trial_deadline_;
};

} // namespace roomhost
