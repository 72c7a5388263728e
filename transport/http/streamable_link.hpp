#pragma once

#include <roomhost/transport/http/mcp_link.hpp>
#include <roomhost/transport/http/mcp_session.hpp>
#include <roomhost/transport/http/reconnection.hpp>

#include <deque>
#include <map>

namespace roomhost {

/// Streamable HTTP: a POST for each message, and one optional GET for what belongs to no request.
class StreamableLink final : public McpLink {
public:
  using McpLink::McpLink;

  /// If it is set, it takes the failure of an `initialize` that was refused as a server of HTTP+SSE
  /// would, in place of the sink.
  std::function<void(RequestFailed)> on_no_endpoint;

private:
  using Session = std::shared_ptr<McpSession>;

  /// A message stays in the session that was current when it was sent.
  struct SessionMessage {
    Outgoing message;
    Session session;
  };

  struct Pending {
    std::shared_ptr<HttpTask> task;
    /// The server has begun to answer.
    bool accepted = false;
  };

  // Sending, in streamable_link.cpp.
  void on_send(Outgoing message) override;
  bool on_withdraw(RequestId request) override;
  boost::asio::awaitable<void> take_leave(HttpTask& task, Millis grace) override;
  void dispatch();
  void start(SessionMessage outgoing);
  void release(RequestId request, const HttpTask& task);
  void drop_requests();
  boost::asio::awaitable<Result<HttpResponseHead>> post(HttpTask& task, SessionMessage& outgoing);
  boost::asio::awaitable<void> tell(HttpTask& task, SessionMessage outgoing);
  boost::asio::awaitable<void> ask(HttpTask& task, SessionMessage outgoing);
  boost::asio::awaitable<void> take_refusal(HttpTask& task, const SessionMessage& outgoing,
                                            HttpResponseHead head);

  // Receiving, in streamable_replies.cpp.
  boost::asio::awaitable<void> take_body(HttpTask& task, RequestId request, HttpResponseHead head);
  boost::asio::awaitable<void> take_stream(HttpTask& task, RequestId request, Session session);
  boost::asio::awaitable<bool> follow(HttpTask& task, Reconnection& place, RequestId request);
  boost::asio::awaitable<Result<HttpResponseHead>> get(HttpTask& task, const McpSession& session,
                                                       const Reconnection& place);
  boost::asio::awaitable<bool> resume_stream(HttpTask& task, const McpSession& session,
                                             Reconnection& place);
  boost::asio::awaitable<void> listen(HttpTask& task, Session session);
  void report_unanswered(RequestId request, HttpTask& task, std::string detail);

  Session session_ = std::make_shared<McpSession>();
  /// Stays empty. It is that of the requests that bring headers of their own.
  Session no_session_ = std::make_shared<McpSession>();
  std::deque<SessionMessage> waiting_;
  std::map<RequestId, Pending> pending_;
  std::size_t notices_in_flight_ = 0;
  std::shared_ptr<HttpTask> listener_;
};

} // namespace roomhost
