#pragma once

#include <roomhost/agents/omp/layout.hpp>
#include <roomhost/agents/plan.hpp>

namespace roomhost::omp {

/// Checks `command`, `args` and `builtinTools`.
Result<void> check_command(const AgentSpec& agent);

/// OMP's command line, environment and folder.
ProcessSpec command(const AgentContext& context, const Layout& layout);

/// The error for a `program` that ended as `detail` says, with what to do if something is missing.
Error explain_exit(std::string_view program, bool not_found, std::string_view detail);

} // namespace roomhost::omp
