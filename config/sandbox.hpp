#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

inline const Keys sandbox_keys{"read", "write", "network"};

std::optional<SandboxSpec> read_sandbox(const Field& field);

/// `true`, `false` or `{"allow": [...]}`. An absent one is open.
NetworkSpec read_network(const Field& field);

} // namespace roomhost::config
