#pragma once

#include <roomhost/agents/omp/layout.hpp>

#include <span>

namespace roomhost::omp {

/// The names of OMP's built-in tools, with their aliases and those that are hidden or off.
std::span<const std::string_view> own_tool_names();

bool has_builtin_tool(const AgentSpec& agent, std::string_view name);

/// The model reaches a discoverable tool through `read` and `write`. Without both, and where the
/// readiness check must see every tool, all tools are ordinary functions.
bool discovers_tools(const AgentSpec& agent);

/// Adds the files that hold OMP's settings, its models, its extension and its instructions.
void add_settings(Overlay& overlay, const AgentSpec& agent, const Layout& layout);

} // namespace roomhost::omp
