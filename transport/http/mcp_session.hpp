#pragma once

#include <roomhost/transport/http/http_message.hpp>

namespace roomhost {

/// What Streamable HTTP keeps between requests in the `initialize` era, and how it shows on the
/// wire.
struct McpSession {
  /// Empty when the server keeps no session.
  std::string id;
  std::string protocol_version;
  /// While the server has not taken `notifications/initialized`, other messages wait.
  bool confirming = false;
  bool forgotten = false;

  /// Takes the id from the reply to `initialize`.
  void adopt(const HttpResponseHead& head);
  void stamp(HttpRequest& request) const;
  /// Whether a refusal says that the server does not know this session.
  bool is_unknown_to(unsigned status, std::string_view body) const;
};

/// Whether the refusal of a request that belongs to no session says that it needs one.
bool demands_session(unsigned status, std::string_view body);

} // namespace roomhost
