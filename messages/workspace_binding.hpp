#pragma once

#include <roomhost/messages/spec.hpp>

namespace roomhost {

/// Each gives the spec with `workspace` in place of every `workspace_marker`.
ServerSpec bound_to(std::string_view workspace, ServerSpec server);
AgentSpec bound_to(std::string_view workspace, AgentSpec agent);
SandboxSpec bound_to(std::string_view workspace, SandboxSpec sandbox);

} // namespace roomhost
