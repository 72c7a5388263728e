#pragma once

#include <cstdint>
#include <functional>

namespace roomhost {

/// On a restricted sandbox's own loopback. Linux gives out no port this high by itself.
inline constexpr std::uint16_t sandbox_proxy_port = 61'080;
inline constexpr std::uint16_t sandbox_relay_port = 61'081;
/// Only for an agent that takes its tools over MCP.
inline constexpr std::uint16_t sandbox_tools_port = 61'082;

/// A port on a restricted sandbox's own loopback, whose connections roomhost serves from outside.
struct PortForward {
  std::uint16_t port = 0;
  /// Called on the loop with each accepted TCP socket, which it then owns. It is dropped, on the
  /// loop, once the sandbox is gone.
  std::function<void(int socket)> serve;
};

} // namespace roomhost
