#pragma once

#include <roomhost/messages/spec.hpp>

namespace roomhost {

/// Whether the room's `policy` and the server's own filter both let that tool through.
bool tool_allowed(const ToolFilter& policy, const ServerSpec& server, std::string_view tool);

/// A policy opens or closes all of a server's prompts, or resources, at once: with `SERVER/*`, or
/// with `SERVER/@prompts` and `SERVER/@resources`. A glob that is meant for tools does neither.
bool prompts_allowed(const ToolFilter& policy, std::string_view server);
bool resources_allowed(const ToolFilter& policy, std::string_view server);

/// Whether any call could need an approval.
bool may_ask(const AgentSpec& agent);
/// The same for its built-in tools alone.
bool asks_about_own_tools(const AgentSpec& agent);

/// Whether a person must approve a call of that tool. `server` is empty for a built-in one, which
/// also needs it if it `stands_for` another that does, unless it is allowed by its own name.
bool needs_approval(const AgentSpec& agent, std::string_view server, std::string_view tool,
                    bool writes = true, const std::vector<std::string>& stands_for = {});

} // namespace roomhost
