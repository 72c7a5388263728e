#pragma once

#include <roomhost/messages/address.hpp>
#include <roomhost/messages/error.hpp>

#include <cstdint>
#include <map>
#include <set>
#include <vector>

namespace roomhost {

/// Where a sandboxed program wants to go. Each has one spelling, so equal ones compare equal.
struct HostPort {
  /// A name in lower case with no dot at its end, or an address as `address_text` gives it.
  std::string host;
  std::uint16_t port = 0;

  /// Reads `HOST[:PORT]`. The error's detail is a clause: "its port is not …".
  static Result<HostPort> parse(std::string_view text, std::uint16_t default_port);

  /// `HOST:PORT`, as it would be listed.
  std::string text() const;
  auto operator<=>(const HostPort&) const = default;
};

/// Fails with `invalid_config`, and says how to write the entry.
Result<void> check_allow_entry(std::string_view entry);

/// What a sandbox may reach. Refusals are `forbidden`, with a sentence that names the destination.
class AllowList {
public:
  /// An entry that fails `check_allow_entry` allows nothing.
  explicit AllowList(const std::vector<std::string>& entries);

  /// To be asked before any lookup, since a lookup carries the name out.
  Result<void> check(const HostPort& wanted) const;

  /// Of the addresses that `wanted` has, those that may be dialled: public ones, and listed ones.
  /// Fails if there is none.
  Result<std::vector<Address>> admit(const HostPort& wanted, std::vector<Address> found) const;

  /// For each port that is listed on loopback, the addresses that it is listed with.
  std::map<std::uint16_t, std::vector<Address>> loopback_ports() const;

private:
  bool lists(const Address& address, std::uint16_t port) const;

  /// A pattern is kept without its `*`, and `localhost` as its two addresses.
  std::set<HostPort> listed_;
};

} // namespace roomhost
