#pragma once

#include <roomhost/messages/json/writer.hpp>

// Comparing values, and changed copies of an object, whose other members keep their spelling and
// order.

namespace roomhost {

/// The object's members, but for any with that key.
JsonObject without(JsonView object, std::string_view key);

/// A copy of the object in which that member, however often it was there, has this value.
Json with_member(JsonView object, std::string_view key, JsonView value);

/// Whether they are one value, whatever the order of members and the escapes in strings.
bool same_value(JsonView one, JsonView other);

} // namespace roomhost
