#pragma once

#include <roomhost/actors/mcp_server/client_channel.hpp>
#include <roomhost/node/api/request.hpp>

#include <chrono>

namespace roomhost::serve {

/// Answers a POST with what its message led to.
void send_reply(httpd::Exchange& http, ClientReply reply);

/// An HTTP response to an MCP client. It is plain JSON, unless a message comes before the reply and
/// makes it a stream of events. Dropping it ends a response that still waits.
class McpStream final : public ClientChannel, public std::enable_shared_from_this<McpStream> {
public:
  using Clock = std::chrono::steady_clock;

  /// With no response, news waits for `attach`.
  McpStream() = default;
  /// `replied`, if set, takes the time of the reply; only a request in a session has it.
  explicit McpStream(const Request& request, Clock::time_point* replied = nullptr)
      : http_{request.http}, replied_{replied}, names_tools_{request.names_tools} {}
  ~McpStream() override;
  McpStream(const McpStream&) = delete;
  McpStream& operator=(const McpStream&) = delete;

  /// Opens this response as a stream, in place of any other.
  void attach(const httpd::ExchangePtr& http);

  bool is_http() const override { return true; }
  std::string_view header(std::string_view name) const override { return http_->header(name); }
  bool streams() const override;
  void send(std::string message, Urgency urgency) override;
  void reply(ClientReply reply) override;
  const OpenSpan* span() const override { return &http_->span(); }
  bool names_tools() const override { return names_tools_; }

private:
  void release_news();

  httpd::ExchangePtr http_;
  Clock::time_point* replied_ = nullptr;
  bool names_tools_ = false;
  HeldNews held_;
};

} // namespace roomhost::serve
