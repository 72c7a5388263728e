#pragma once

#include <roomhost/messages/http_url.hpp>

#include <array>
#include <optional>

namespace roomhost {

/// An IP address as its 16 bytes. One of IPv4 is mapped, so it has a single form.
using Address = std::array<unsigned char, 16>;

std::optional<Address> parse_address(const std::string& text);

/// `block` is an address, or one with `/BITS` after it.
bool is_in_block(const Address& address, std::string_view block);

/// Whether anyone on the Internet could reach it too.
bool is_public(const Address& address);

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
