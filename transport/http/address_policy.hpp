#pragma once

#include <roomhost/messages/address.hpp>
#include <roomhost/messages/http_url.hpp>

namespace roomhost {

/// Where URLs that a server has named may lead: to public addresses, and back to the server.
struct AddressPolicy {
  /// The server's own.
  std::string origin;
  /// The address that the server answered from. Empty if it did so through a proxy.
  std::string address;
  /// An origin that the operator named, which may be anywhere.
  std::string trusted_origin;

  /// Whether that URL may be reached at that address.
  bool admits(const HttpUrl& url, const std::string& dialled) const;

  /// Whether the URL has TLS, or needs none: it is of one of those origins, or on this machine.
  bool is_safe_for_secrets(const HttpUrl& url) const;
};

} // namespace roomhost
