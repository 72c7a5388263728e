#pragma once

#include <roomhost/messages/spec.hpp>

namespace roomhost::omp {

/// OMP's `models.yml`: the endpoint or server to ask, and what the spec says of the model. Empty if
/// OMP needs none.
std::string models_file(const AgentSpec& agent);

} // namespace roomhost::omp
