#pragma once

#include <roomhost/node/api/request.hpp>

namespace roomhost::serve {

class McpSession;

/// Every room's `…/mcp`. A session is found only in its own room, and only with the credential that
/// opened it.
class McpEndpoint {
public:
  explicit McpEndpoint(boost::asio::io_context& loop) : loop_{loop} {}

  /// For later sessions.
  void set_limits(std::size_t per_room, Millis idle);
  std::size_t sessions() const;

  void post(Request& request);
  void listen(Request& request);
  void end(Request& request);
  void end_all() { rooms_.clear(); }

private:
  using Sessions = std::map<std::string, std::shared_ptr<McpSession>, std::less<>>;

  void open(Request& request, const Json& message);
  Result<void> make_way(Sessions& sessions) const;
  /// Refuses the request if it has none.
  std::shared_ptr<McpSession> session_of(const Request& request) const;
  void drop(const RoomId& room, const std::string& id);

  boost::asio::io_context& loop_;
  std::size_t per_room_ = 0;
  Millis idle_{};
  std::unordered_map<RoomId, Sessions> rooms_;
};

} // namespace roomhost::serve
