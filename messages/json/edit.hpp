#pragma once

#include <roomhost/messages/json/writer.hpp>

// Changed copies of an object. The other members keep their spelling and order.

namespace roomhost {

/// The object's members, but for any with that key.
JsonObject without(JsonView object, std::string_view key);

/// A copy of the object in which that member, however often it was there, has this value.
Json with_member(JsonView object, std::string_view key, JsonView value);

} // namespace roomhost
