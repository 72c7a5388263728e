#pragma once

#include <roomhost/messages/omp/layout.hpp>

#include <span>

namespace roomhost::omp {

/// The names of OMP's built-in tools, with their aliases and those that are hidden or off.
std::span<const std::string_view> own_tool_names();

bool has_builtin_tool(const AgentSpec& agent, std::string_view name);

/// Adds the files that hold OMP's settings, its endpoint and its instructions.
void add_settings(Overlay& overlay, const AgentSpec& agent, const Layout& layout);

} // namespace roomhost::omp
