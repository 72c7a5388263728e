#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/spec.hpp>

#include <string_view>

namespace roomhost {

/// Reads the body of `PUT /v1/rooms/{id}`. Every value is literal, and no file is read. Each key
/// replaces its default, but `agent` and `limits` merge key by key, and a body with nothing but
/// `workspace` shares `defaults`. Relative paths resolve against `base`, which is absolute. Fails
/// with `invalid_config`; the caller then runs `check_spec`.
Result<RoomSpec> parse_room_spec(std::string_view body,
                                 const std::shared_ptr<const RoomSettings>& defaults,
                                 const std::filesystem::path& base);

/// A body that `parse_room_spec` accepted, as JSON on one line with `***` for every secret.
std::string mask_room_spec(std::string_view body);

/// `body`, with the value from `stored` wherever it has that value's mask. An element of an array
/// is known by its `name`, or else by what its mask shows. Any other mask is `invalid_config`.
/// `stored` is empty for a new room.
Result<std::string> unmask_room_spec(std::string_view body, std::string_view stored);

/// The body of a fork's spec: its parent's, with that workspace and with `over`, which may be
/// absent. As between a config and a spec, `agent` and `limits` merge, and other keys replace.
Result<std::string> forked_room_spec(std::string_view parent, JsonView over,
                                     std::string_view workspace);

} // namespace roomhost
