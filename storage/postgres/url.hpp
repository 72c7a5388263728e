#pragma once

#include <roomhost/messages/error.hpp>

#include <vector>

namespace roomhost::postgres {

/// Where a URL leads, with what libpq's variables add to it.
struct Destination {
  /// Without Unix sockets.
  std::vector<std::string> hosts;
  bool requires_tls = false;
};

/// Takes a URL, or libpq's `key=value` form. It fails with `invalid_config` for one that holds a
/// password, and never quotes it.
Result<Destination> destination_of(const std::string& url);

} // namespace roomhost::postgres
