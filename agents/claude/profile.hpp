#pragma once

#include <roomhost/agents/acp/profile.hpp>

namespace roomhost::claude {

/// Claude Code, through the protocol's own adapter.
const acp::Profile& profile();

} // namespace roomhost::claude
