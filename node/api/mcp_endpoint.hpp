#pragma once

#include <roomhost/node/api/request.hpp>

namespace roomhost {
struct ClientMessage;
} // namespace roomhost

namespace roomhost::serve {

class LegacySession;

/// Every room's `…/mcp`. A legacy session, or a modern client's parked call, is found only in its
/// own room and only with the credential that made it.
class McpEndpoint {
public:
  explicit McpEndpoint(boost::asio::io_context& loop) : loop_{loop} {}

  /// For later sessions.
  void set_limits(std::size_t per_room, Millis idle);
  std::size_t sessions() const;
  bool has_sessions(const RoomId& room) const { return rooms_.contains(room); }

  void post(Request& request);
  void listen(Request& request);
  void end(Request& request);
  void end_all();

private:
  using Sessions = std::map<std::string, std::shared_ptr<LegacySession>, std::less<>>;
  struct Sessionless;

  void serve_modern(Request& request, const ClientMessage& message);
  std::shared_ptr<Sessionless> sessionless_of(const Request& request);
  void open(Request& request, const ClientMessage& message);
  Result<void> evicted(Sessions& sessions) const;
  /// Refuses the request if it has none.
  std::shared_ptr<LegacySession> session_of(const Request& request,
                                            std::string_view revision) const;
  void drop(const RoomId& room, const std::string& id);

  boost::asio::io_context& loop_;
  std::size_t per_room_ = 0;
  Millis idle_{};
  std::unordered_map<RoomId, Sessions> rooms_;
  /// One for each credential that has made a modern request.
  std::unordered_multimap<RoomId, std::shared_ptr<Sessionless>> sessionless_;
};

} // namespace roomhost::serve
