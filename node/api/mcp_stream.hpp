#pragma once

#include <roomhost/actors/mcp_server/client_channel.hpp>
#include <roomhost/transport/http_server/exchange.hpp>

#include <chrono>

namespace roomhost::serve {

/// Answers a POST with what its message led to.
void send_reply(httpd::Exchange& http, ClientReply reply);

/// An HTTP response to an MCP client. It is plain JSON, unless a message comes before the reply and
/// makes it a stream of events. Dropping it ends a response that still waits.
class McpStream final : public ClientChannel, public std::enable_shared_from_this<McpStream> {
public:
  using Clock = std::chrono::steady_clock;

  /// With no response, news waits for `attach`. `replied`, if set, takes the time of the reply;
  /// only a request in a session has it.
  explicit McpStream(httpd::ExchangePtr http = nullptr, Clock::time_point* replied = nullptr)
      : http_{std::move(http)}, replied_{replied} {}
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

private:
  void release_news();

  httpd::ExchangePtr http_;
  Clock::time_point* replied_;
  HeldNews held_;
};

} // namespace roomhost::serve
