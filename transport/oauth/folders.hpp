#pragma once

#include <roomhost/messages/ids.hpp>

#include <filesystem>

namespace roomhost {

/// In the state folder, unless the key is in the environment.
inline constexpr const char* sign_in_key_file = "sign-in.key";

/// Where a room's sign-ins lie. It is beside the room's own folder, which its agent can read and a
/// reset erases. No room's id begins with a dot.
inline std::filesystem::path sign_in_folder(const std::filesystem::path& rooms_dir,
                                            const RoomId& room) {
  return rooms_dir / ".sign-ins" / room.value;
}

} // namespace roomhost
