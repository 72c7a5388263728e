#pragma once

#include <roomhost/messages/launch.hpp>

namespace roomhost {

/// What every child gets from roomhost's own environment: `PATH`, locale, proxy and CA settings.
Environment inherited_environment(const Environment& own);

/// For a program that must reach the model relay, whatever proxy it inherits.
void keep_loopback_from_proxy(Environment& environment);

/// A stdio server's process: that allow-list, `HOME`, `USER` and its own `env`.
ProcessSpec server_process(const StdioServer& server, const std::filesystem::path& workspace,
                           const Environment& own);

} // namespace roomhost
