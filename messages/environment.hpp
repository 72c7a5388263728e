#pragma once

#include <roomhost/messages/launch.hpp>

namespace roomhost {

/// What every child gets from roomhost's own environment: `PATH`, locale, proxy and CA settings.
Environment inherited_environment(const Environment& own);

/// A stdio server's process: that allow-list, `HOME`, `USER` and its own `env`.
ProcessSpec server_process(const StdioServer& server, const std::filesystem::path& workspace,
                           const Environment& own);

} // namespace roomhost
