#pragma once

#include <roomhost/messages/spec.hpp>

namespace roomhost::omp {

/// The JavaScript module that OMP loads, for what its settings cannot say.
std::string extension_source(const AgentSpec& agent);

} // namespace roomhost::omp
