#include <roomhost/messages/allow_list.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace roomhost {
namespace {

constexpr std::size_t most_name_bytes = 253;
constexpr std::size_t most_label_bytes = 63;
/// Those of transport/port_forward.hpp, which this layer cannot include.
constexpr auto reserved_ports = std::to_array<std::uint16_t>({61'080, 61'081});
constexpr auto localhost_addresses = std::to_array<const char*>({"127.0.0.1", "::1"});

Error malformed_host(std::string clause) {
  return {Errc::invalid_config, std::move(clause)};
}

bool is_host_label(std::string_view label) {
  return !label.empty() && label.size() <= most_label_bytes &&
         std::all_of(label.begin(), label.end(),
                     [](char c) { return is_alphanumeric(c) || c == '-' || c == '_'; });
}

/// The system's resolver reads `0x7f.1` and `2130706433` as addresses.
bool is_numeric_label(std::string_view label) {
  const bool hex = label.starts_with("0x");
  return label.find_first_not_of(hex ? "0123456789abcdef" : "0123456789", hex ? 2 : 0) ==
         std::string_view::npos;
}

Result<std::string> canonical_name(std::string_view text) {
  auto name = to_lower(text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0)));
  if (name.size() > most_name_bytes)
    return malformed_host(fmt::format("its name is longer than {} bytes", most_name_bytes));
  std::string_view label;
  for (std::size_t at = 0; at <= name.size(); at += label.size() + 1) {
    label = std::string_view{name}.substr(at, name.find('.', at) - at);
    if (!is_host_label(label))
      return malformed_host(
          "each part of a name must be 1 to 63 ASCII letters, digits, hyphens or underscores");
  }
  if (!is_numeric_label(label))
    return name;
  if (!parse_address(name))
    return malformed_host("an IPv4 address must be four decimal numbers, as in 192.0.2.7");
  return name;
}

Result<std::string> canonical_host(std::string_view text) {
  if (text.find_first_of("[:") == std::string_view::npos)
    return canonical_name(text);
  if (text.starts_with('[') && text.ends_with(']') && text.find(':') != std::string_view::npos &&
      text.find('\0') == std::string_view::npos)
    if (const auto address = parse_address(std::string{text.substr(1, text.size() - 2)}))
      return address_text(*address);
  return malformed_host("an IPv6 address must be in brackets, as in [2001:db8::7]:443");
}

/// Its port is zero if it has none.
Result<HostPort> parse_allow_entry(std::string_view entry) {
  if (entry.find("://") != std::string_view::npos)
    return malformed_host("it is a URL; give only its host, as in example.org or example.org:8443");
  if (entry.find('/') != std::string_view::npos)
    return malformed_host("it has a path or a prefix length; give one host, as in example.org");
  const bool is_pattern = entry.starts_with("*.");
  entry.remove_prefix(is_pattern ? 2 : 0);
  if (entry.find('*') != std::string_view::npos)
    return malformed_host("a * can only start a name, as in *.example.org; to allow everything, "
                          "set network to true");
  auto listed = HostPort::parse(entry, 0);
  if (!listed)
    return listed;
  const auto address = parse_address(listed->host);
  if (is_pattern && address)
    return malformed_host("a * can only start a name, and this is an address");
  if (is_pattern)
    listed->host.insert(0, ".");
  if ((listed->host == "localhost" || (address && is_loopback(*address))) &&
      std::count(reserved_ports.begin(), reserved_ports.end(), listed->port) != 0)
    return malformed_host("a sandbox has roomhost's proxy and relay on the loopback ports 61080 "
                          "and 61081; use another port");
  return listed;
}

} // namespace

Result<HostPort> HostPort::parse(std::string_view text, std::uint16_t default_port) {
  const auto colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  auto host = canonical_host(text.substr(0, colon));
  if (!host)
    return host.error();
  HostPort destination{std::move(*host), default_port};
  if (colon == std::string_view::npos)
    return destination;
  const auto read = std::from_chars(text.begin() + colon + 1, text.end(), destination.port);
  if (read.ec != std::errc{} || read.ptr != text.end() || destination.port == 0)
    return malformed_host("its port must be a number from 1 to 65535");
  return destination;
}

std::string HostPort::text() const {
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]", port);
}

Result<void> check_allow_entry(std::string_view entry) {
  if (const auto listed = parse_allow_entry(entry); !listed)
    return Error{Errc::invalid_config,
                 fmt::format("{} cannot be allowed: {}", in_quotes(entry), listed.error().detail)};
  return {};
}

AllowList::AllowList(const std::vector<std::string>& entries) {
  for (const auto& entry : entries) {
    const auto listed = parse_allow_entry(entry);
    if (!listed)
      continue;
    using Ports = std::vector<std::uint16_t>;
    for (const auto port : listed->port == 0 ? Ports{80, 443} : Ports{listed->port})
      if (listed->host == "localhost")
        for (const auto* address : localhost_addresses)
          listed_.insert({address, port});
      else
        listed_.insert({listed->host, port});
  }
}

Result<void> AllowList::check(const HostPort& wanted) const {
  const auto& host = wanted.host;
  bool listed = listed_.contains(wanted);
  if (host == "localhost")
    for (const auto* address : localhost_addresses)
      listed = listed || listed_.contains({address, wanted.port});
  for (auto dot = host.find('.'); dot != std::string::npos; dot = host.find('.', dot + 1))
    listed = listed || listed_.contains({host.substr(dot), wanted.port});
  if (listed)
    return {};
  return Error{Errc::forbidden, wanted.text() + " is not on the sandbox's allow-list"};
}

Result<std::vector<Address>> AllowList::admit(const HostPort& wanted,
                                              std::vector<Address> found) const {
  const HostPort first{address_text(found.empty() ? Address{} : found.front()), wanted.port};
  std::erase_if(found, [&](const Address& address) {
    return !is_public(address) && !lists(address, wanted.port);
  });
  if (!found.empty())
    return found;
  return Error{Errc::forbidden,
               fmt::format("{} leads to an address that is not public, so {} must be on the "
                           "sandbox's allow-list too",
                           wanted.text(), first.text())};
}

std::map<std::uint16_t, std::vector<Address>> AllowList::loopback_ports() const {
  std::map<std::uint16_t, std::vector<Address>> ports;
  for (const auto& [host, port] : listed_)
    if (const auto address = parse_address(host); address && is_loopback(*address))
      ports[port].push_back(*address);
  return ports;
}

bool AllowList::lists(const Address& address, std::uint16_t port) const {
  return listed_.contains({address_text(address), port});
}

} // namespace roomhost
