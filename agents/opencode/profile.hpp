#pragma once

#include <roomhost/agents/acp/profile.hpp>

namespace roomhost::opencode {

/// OpenCode.
const acp::Profile& profile();

} // namespace roomhost::opencode
