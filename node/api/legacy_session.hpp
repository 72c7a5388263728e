#pragma once

#include <roomhost/actors/mcp_server/client_session.hpp>
#include <roomhost/node/api/mcp_stream.hpp>
#include <roomhost/node/api/request.hpp>

#include <boost/asio/steady_timer.hpp>

namespace roomhost::serve {

/// One legacy MCP client of one room, over Streamable HTTP. Dropping it cancels its requests and
/// ends their responses.
class LegacySession : public std::enable_shared_from_this<LegacySession> {
public:
  using Clock = std::chrono::steady_clock;

  /// `drop` is called, on a later turn of the loop, when the session has expired or its grant or
  /// room is gone.
  LegacySession(boost::asio::io_context& loop, const Request& request, Millis idle_limit,
                std::function<void()> drop);

  /// The reply to `initialize`, which never waits for the room. The session's time starts to run.
  ClientReply initialize(const ClientMessage& message);
  bool belongs_to(const Grant& grant) const { return grant == grant_; }
  bool initialized() const { return client_.initialized(); }

  /// Orders sessions by how little it would cost to end them. A busy one must not be.
  std::tuple<bool, bool, Clock::time_point> worth() const;
  bool busy() const { return client_.pending() > 0; }

  void receive(const Request& request, const ClientMessage& message);
  /// Makes this the stream for messages that belong to no request, in place of any other.
  void listen(const httpd::ExchangePtr& http);

private:
  void drop_soon();
  void check_at(Clock::time_point time);
  void check_idleness();

  boost::asio::steady_timer timer_;
  Grant grant_;
  Millis idle_limit_;
  std::function<void()> drop_;
  std::shared_ptr<McpStream> standing_ = std::make_shared<McpStream>();
  ClientSession client_;
  std::stop_callback<std::function<void()>> on_revoked_;
  Clock::time_point last_heard_ = Clock::now();
  std::uint64_t pings_ = 0;
};

} // namespace roomhost::serve
