#pragma once

#include <roomhost/messages/spec.hpp>

namespace roomhost {

/// Whether the room's `policy` and the server's own filter both let that tool through.
bool tool_allowed(const ToolFilter& policy, const ServerSpec& server, std::string_view tool);

} // namespace roomhost
