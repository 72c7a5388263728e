#pragma once

#include <roomhost/transport/http/mcp_link.hpp>

#include <deque>

namespace roomhost {

/// HTTP+SSE: all that the server says comes on one GET, whose first event says where to POST.
class SseLink final : public McpLink {
public:
  using McpLink::McpLink;

  /// Called, if it is set, once the server has said where to POST.
  std::function<void()> on_endpoint;

private:
  class Events;

  void on_open() override;
  void on_send(Outgoing message) override;
  bool on_withdraw(RequestId request) override;
  boost::asio::awaitable<void> take_leave(HttpTask& task, Millis grace) override;

  boost::asio::awaitable<void> listen(HttpTask& task);
  boost::asio::awaitable<ChannelEnded> read_stream(HttpTask& task);
  void take_endpoint(std::string_view reference);
  void dispatch();
  boost::asio::awaitable<void> post(HttpTask& task, Outgoing message);

  std::optional<HttpUrl> endpoint_;
  std::deque<Outgoing> waiting_;
  /// One POST at a time keeps the messages in order.
  std::shared_ptr<HttpTask> posting_;
  RequestId posted_request_;
};

} // namespace roomhost
