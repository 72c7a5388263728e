#pragma once

#include <roomhost/messages/spec.hpp>

namespace roomhost {

/// Whether the room's `policy` and the server's own filter both let that tool through.
bool tool_allowed(const ToolFilter& policy, const ServerSpec& server, std::string_view tool);

/// A policy opens or closes all of a server's prompts, or resources, at once: with `SERVER/*`, or
/// with `SERVER/@prompts` and `SERVER/@resources`. A glob that is meant for tools does neither.
bool prompts_allowed(const ToolFilter& policy, std::string_view server);
bool resources_allowed(const ToolFilter& policy, std::string_view server);

} // namespace roomhost
