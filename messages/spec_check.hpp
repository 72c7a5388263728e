#pragma once

#include <roomhost/messages/spec.hpp>

namespace roomhost {

/// Refuses, with `invalid_config`, settings that no room could start with.
Result<void> check_settings(const RoomSettings& settings);

/// The same, with the room's id and workspace.
Result<void> check_spec(const RoomId& room, const RoomSpec& spec);

} // namespace roomhost
