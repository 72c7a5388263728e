#pragma once

#include <roomhost/config/file/node_settings.hpp>
#include <roomhost/transport/http_server/exchange.hpp>

#include <optional>
#include <set>

namespace roomhost::serve {

/// Keeps out the pages of other sites: those that rebind their name to the node's address, by
/// `Host`, and all others by `Origin`.
class Gate {
public:
  Gate() = default;
  /// `own_host` is what the node was told to listen on. Beyond loopback a client may use any of its
  /// addresses, and an address cannot be rebound.
  Gate(const NodeSettings& settings, const std::string& own_host, bool loopback_only);

  /// Answers a refusal or a CORS preflight itself, and then returns false.
  bool lets_in(httpd::Exchange& http) const;

private:
  bool knows_host(std::string_view authority) const;
  bool is_own_origin(std::string_view origin, std::string_view authority) const;

  std::set<std::string, std::less<>> hosts_;
  std::set<std::string, std::less<>> origins_;
  bool takes_addresses_ = false;
  /// Nearly every request names the same one, which then needs no parsing.
  mutable std::optional<std::string> last_known_host_;
};

} // namespace roomhost::serve
