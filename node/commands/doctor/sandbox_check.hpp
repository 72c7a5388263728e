#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/node/commands/doctor/finding.hpp>

namespace roomhost::doctor {

/// Whether this machine can make a sandbox with a network of its own, and whether the room should
/// have one. This blocks.
Finding check_sandbox(const RoomSettings& settings, const Environment& environment);

} // namespace roomhost::doctor
