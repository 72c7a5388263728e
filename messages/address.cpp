#include <roomhost/messages/address.hpp>

#include <algorithm>
#include <charconv>

#include <arpa/inet.h>

namespace roomhost {
namespace {

/// From IANA's registries of special-purpose addresses, with multicast and the reserved rest.
constexpr auto unroutable_blocks = std::to_array<std::string_view>(
    {"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
     "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15",
     "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3", "2001::/23", "2001:db8::/32", "2002::/16",
     "3fff::/20"});

constexpr std::size_t mapped_prefix_bytes = 12;
constexpr Address mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};

} // namespace

std::optional<Address> parse_address(const std::string& text) {
  auto address = mapped_prefix;
  if (inet_pton(AF_INET, text.c_str(), &address[mapped_prefix_bytes]) == 1 ||
      inet_pton(AF_INET6, text.c_str(), address.data()) == 1)
    return address;
  return std::nullopt;
}

std::string address_text(const Address& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (is_in_block(address, "0.0.0.0/0"))
    return inet_ntop(AF_INET, &address[mapped_prefix_bytes], text.data(), text.size());
  return inet_ntop(AF_INET6, address.data(), text.data(), text.size());
}

bool is_in_block(const Address& address, std::string_view block) {
  const auto slash = block.find('/');
  const auto first = parse_address(std::string{block.substr(0, slash)});
  if (!first || slash == std::string_view::npos)
    return first == address;
  std::size_t bits = 0;
  const auto read = std::from_chars(block.begin() + slash + 1, block.end(), bits);
  const auto skipped = block.find(':') == std::string_view::npos ? 8 * mapped_prefix_bytes : 0;
  if (read.ec != std::errc{} || read.ptr != block.end() || bits > 8 * address.size() - skipped)
    return false;
  for (std::size_t bit = 0; bit < skipped + bits; ++bit)
    if (((address[bit / 8] ^ (*first)[bit / 8]) & (0x80U >> (bit % 8))) != 0)
      return false;
  return true;
}

bool is_public(const Address& address) {
  auto judged = address;
  // NAT64 leads to the IPv4 address in its last four bytes.
  if (is_in_block(address, "64:ff9b::/96"))
    std::copy_n(mapped_prefix.begin(), mapped_prefix_bytes, judged.begin());
  return (is_in_block(judged, "0.0.0.0/0") || is_in_block(judged, "2000::/3")) &&
         std::none_of(unroutable_blocks.begin(), unroutable_blocks.end(),
                      [&](std::string_view block) { return is_in_block(judged, block); });
}

bool is_loopback(const Address& address) {
  return is_in_block(address, "127.0.0.0/8") || is_in_block(address, "::1");
}

bool is_localhost_address(const Address& address) {
  return is_in_block(address, "127.0.0.1") || is_in_block(address, "::1");
}

} // namespace roomhost
