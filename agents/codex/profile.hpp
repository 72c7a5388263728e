#pragma once

#include <roomhost/agents/acp/profile.hpp>

namespace roomhost::codex {

/// Codex, through the protocol's own adapter.
const acp::Profile& profile();

} // namespace roomhost::codex
