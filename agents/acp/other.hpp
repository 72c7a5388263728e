#pragma once

#include <roomhost/agents/acp/profile.hpp>

namespace roomhost::acp {

/// Any other agent, of which roomhost knows only what it says.
const Profile& other_profile();

} // namespace roomhost::acp
