#pragma once

#include <roomhost/agents/acp/profile.hpp>

namespace roomhost::gemini {

/// Gemini CLI.
const acp::Profile& profile();

} // namespace roomhost::gemini
