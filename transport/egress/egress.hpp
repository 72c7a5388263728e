#pragma once

#include <roomhost/transport/world.hpp>

namespace roomhost {

class Dialer;

/// For each sandbox. docs/network.md states them.
struct EgressLimits {
  /// To the proxy and to forwarded ports together.
  std::size_t connections = 256;
  /// Names that are being looked up. All of a node's lookups share a few threads.
  std::size_t lookups = 2;
  std::size_t head_bytes = 64 * kib;
  Millis head_timeout = std::chrono::seconds{30};
  /// With the lookup, and the answer of the node's own proxy.
  Millis dial_timeout = std::chrono::seconds{30};
};

/// Gives a sandbox that has an allow-list its proxy, its forwarded ports and the variables that
/// name the proxy. Dropping the forwards ends their connections. Any thread may call this, once the
/// relay's forward and `on_denied` are in `launch_context`.
void add_egress(const std::shared_ptr<Dialer>& dialer, ProcessSpec& process,
                LaunchContext& launch_context, const EgressLimits& limits = {});

} // namespace roomhost
