#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace roomhost {

/// An IP address as its 16 bytes. One of IPv4 is mapped, so it has a single form.
using Address = std::array<unsigned char, 16>;

std::optional<Address> parse_address(const std::string& text);
/// In its shortest form, with no brackets.
std::string address_text(const Address& address);

/// `block` is an address, or one with `/BITS` after it.
bool is_in_block(const Address& address, std::string_view block);

/// Whether anyone on the Internet could reach it too.
bool is_public(const Address& address);

bool is_loopback(const Address& address);

/// `localhost` is either of two, and a program may listen on only one.
bool is_localhost_address(const Address& address);

} // namespace roomhost
