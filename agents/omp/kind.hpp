#pragma once

#include <roomhost/agents/plan.hpp>

namespace roomhost::omp {

AgentKind kind();

} // namespace roomhost::omp
