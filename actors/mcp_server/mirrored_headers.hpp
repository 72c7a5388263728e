#pragma once

#include <roomhost/actors/mcp_server/client_channel.hpp>
#include <roomhost/actors/mcp_server/client_message.hpp>

// A modern request repeats parts of its body in headers, for proxies to route by. What they saw
// must be what is done, so each check fails with the header that differs.

namespace roomhost {

/// The revision, the method, and the name or URI.
Result<void> check_mirrored_headers(const ClientMessage& message, const ClientChannel& channel);

/// The arguments that the called tool marks with `x-mcp-header`. An unknown tool has none.
Result<void> check_mirrored_arguments(const std::vector<Tool>& tools, const ClientMessage& message,
                                      const ClientChannel& channel);

} // namespace roomhost
